// Runs the tests that qz exported into the folder SPECS, in the browser BROWSER, which can reach only loopback.

export default {
  testDir: process.env.SPECS,
  outputDir: `${process.env.SPECS}/results`,
  reporter: "line",
  workers: 1,
  timeout: 120_000,
  expect: { timeout: Number(process.env.EXPECT_TIMEOUT ?? 20_000) },
  use: {
    actionTimeout: 20_000,
    launchOptions: {
      executablePath: process.env.BROWSER,
      args: [
        "--disable-background-networking",
        "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
      ],
    },
  },
};
