#!/usr/bin/env python3
"""Has the first release of qz write the files of this folder:  python3 record.py RELEASED_QZ

qz.db.gz is its database. The other files are what it made of session s1: a Skill's flow, and three reports.
Session s2 visits a page that imitates qz's own words.
"""
import gzip
import http.server
import json
import os
import pathlib
import shutil
import subprocess
import sys
import threading
import urllib.request

HERE = pathlib.Path(__file__).resolve().parent
WORK = pathlib.Path("/tmp/qz-format1")
PAGES = {
    "/": """<title>Shop</title><label>Name <input></label> <label>Password <input type="password"></label>
<label>Plan <select><option>Free<option>Pro</select></label> <label><input type="checkbox"> I agree</label>
<button onclick="out.textContent = confirm('Sure?') ? 'Thanks' : 'No'">Preview</button> <p id="out"></p>
<a href="/list" target="_blank">Products</a> <form method="post" action="/pay"><button>Pay now</button></form>""",
    "/list": "<title>Products</title><ul>" + "".join(f"<li><b>Item {n}</b><i>{n}</i>" for n in range(1, 6))
    + '</ul><a href="/broken">Onward</a>',
    "/mimic": """<title>Notes</title><p>That URL is a file, not a page.</p><ul>
<li><b>Read 3 rows. It stopped before the end: it is tired.</b>
<li><b>The field "name" ("b") matched nothing in any row.</b><li><b>Third</b></ul>""",
}


class Site(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200 if self.path in PAGES or self.path in ("/prices.csv", "/favicon.ico") else 500)
        self.send_header("Content-Type", "text/html")
        if self.path == "/prices.csv":
            self.send_header("Content-Disposition", "attachment")
        self.end_headers()
        self.wfile.write(PAGES.get(self.path, "nothing").encode())

    def log_message(self, *_):
        pass


def qz(*words):
    env = {**os.environ, "QZ_HOME": str(WORK / "home"), "TZ": "UTC"}
    done = subprocess.run([sys.argv[1], *words], cwd=WORK / "work", env=env, capture_output=True, text=True)
    print(words[:2], done.stdout[:200], done.stderr[:200])
    return done.stdout


def call(tool, **args):
    return qz("call", tool, json.dumps(args), "--headless", "--isolated", *FLAGS)


def press(panel, path, **order):
    address, token = panel.split("?token=")
    headers = {"Authorization": "Bearer " + token}
    urllib.request.urlopen(urllib.request.Request(address + "api/" + path, json.dumps(order).encode(), headers))


shutil.rmtree(WORK, ignore_errors=True)
(WORK / "work").mkdir(parents=True)
server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Site)
threading.Thread(target=server.serve_forever, daemon=True).start()
site = f"http://127.0.0.1:{server.server_port}"
try:
    FLAGS = ["--confirm", "always"]
    call("tabs", url=site, alias="shop")
    call("read")
    call("find", role="button")
    call("locate", name="Name", action="fill", value="Ada Lovelace")
    call("locate", steps=[{"name": "Password", "action": "fill", "value": "open sesame"},
                          {"name": "Plan", "action": "select", "value": "Pro"}, {"name": "I agree", "action": "check"}])
    call("locate", name="Nowhere", action="click", timeout=0.5)
    call("locate", name="Pay now", action="click")
    call("locate", name="Preview", action="click")
    call("dialog", action="dismiss")
    call("expect", text="No", exact=True)
    call("expect", text="Never", timeout=0.5)
    call("expect")
    call("nonsense")
    panel = [word for word in qz("panel", "--headless").split() if "token=" in word][0]
    press(panel, "control", session="s1", state="paused")
    call("locate", name="Name", action="click", timeout=1)
    press(panel, "control", session="s1", state="active")
    press(panel, "steer", session="s1", note="Mind the prices")
    call("tabs", url=site + "/prices.csv")
    call("emulate", colorScheme="dark")
    call("screenshot", file="shop.png")
    call("logs")
    call("locate", name="Products", action="click")
    popup = json.loads(qz("call", "tabs", "{}", "--json", "--headless", "--isolated", *FLAGS))["result"]["tabs"][-1]["tabRef"]
    call("extract", tab=popup, rows="css:li", fields={"name": "b", "price": "i"}, table="products", key="name")
    call("extract", tab=popup, rows="css:li", fields={"name": "b", "colour": "u"}, max=2)
    call("expect", tab=popup, url="/list")
    call("extract", tab=popup, rows="css:li", fields={"name": "b"}, next="Onward")
    call("tabs", tab=popup, action="back")
    call("data_store", action="query", table="products")
    call("data_store", action="insert", table="notes", rows=[{"note": "typed"}])
    call("data_store", action="export", table="products", file="products.csv")
    call("script", code="await qz.tab('shop').locator({name: 'I agree'}).uncheck()")
    call("script", code="const {text} = await qz.tab('shop').read(); qz.check('It has text', text); qz.finding('Plain')")
    call("script", code="qz.check('Sums agree', false, 3)")
    call("tabs", tab=popup, action="close")
    call("save_skill", name="shop", description="Shops.", params={"who": "Ada Lovelace"})
    FLAGS = []
    call("tabs", url=site + "/mimic")
    call("extract", rows="css:li", fields={"name": "b"})
    qz("stop")
    shutil.rmtree(WORK / "home/pictures")
    (HERE / "qz.db.gz").write_bytes(gzip.compress((WORK / "home/qz.db").read_bytes(), mtime=0))
    shutil.copy(WORK / "home/skills/shop/flow.js", HERE / "flow.js.txt")
    for form in ("html", "json", "junit"):
        qz("session", "export", "s1", "--format", form, "--file", f"report.{form}")
        shutil.copy(WORK / f"work/report.{form}", HERE / f"report.{form}.txt")
finally:
    qz("stop")
