import { WebglAddon } from "@xterm/addon-webgl";
import { Terminal } from "@xterm/xterm";
import "@xterm/xterm/css/xterm.css";

const terminal = new Terminal({ rows: 6, cols: 40 });
terminal.open(document.getElementById("app"));
terminal.loadAddon(new WebglAddon());
terminal.write("$ ");
terminal.onData((data) => {
  window.hit(data);
  terminal.write(data);
  if (!data.endsWith("\r")) return;
  terminal.write("\r\nstarted\r\n$ ");
  // A job in the background ends after the receipt.
  setTimeout(() => terminal.write("\r\nerror 17: no figs\r\n$ "), 2500);
});
