import { type Page } from "@playwright/test";

type Speeds = { cpu: number; latency: number; downloadThroughput: number; uploadThroughput: number };

/** Slows the CPU and the network. It works only in Chromium. */
async function slowDown(page: Page, { cpu, ...network }: Speeds) {
  const session = await page.context().newCDPSession(page);
  await session.send("Emulation.setCPUThrottlingRate", { rate: cpu });
  await session.send("Network.enable");
  await session.send("Network.emulateNetworkConditions", { offline: false, ...network });
}
