// Drives a headless Chromium over the DevTools pipe. CHROMIUM names the program if it is not `chromium`.
"use strict";
const {spawn} = require("node:child_process");
const fs = require("node:fs"), os = require("node:os"), path = require("node:path"), url = require("node:url");

const FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
               "--disable-component-update", "--disable-sync", "--hide-scrollbars", "--remote-debugging-pipe"];
const PATIENCE_MS = 180000;

function connect(browser, onEvent) {
  const waiting = new Map();
  let lastId = 0, unread = "";
  browser.stdio[4].setEncoding("utf8").on("data", data => {
    const messages = (unread + data).split("\0");
    unread = messages.pop();
    for (const message of messages.map(text => JSON.parse(text)))
      message.id ? waiting.get(message.id)(message) : onEvent(message);
  });
  return (method, params, sessionId) => new Promise((resolve, reject) => {
    waiting.set(++lastId, ({error, result}) => error ? reject(new Error(`${method}: ${error.message}`)) : resolve(result));
    browser.stdio[3].write(JSON.stringify({id: lastId, method, params, sessionId}) + "\0");
  });
}

// Calls `work` with a page, and stops the browser afterwards.
module.exports = async function withPage(work) {
  const profile = fs.mkdtempSync(path.join(os.tmpdir(), "chromium-"));
  const flags = [...FLAGS, `--user-data-dir=${profile}`, ...process.getuid() === 0 ? ["--no-sandbox"] : []];
  const browser = spawn(process.env.CHROMIUM || "chromium", flags,
                        {stdio: ["ignore", "ignore", "ignore", "pipe", "pipe"], timeout: PATIENCE_MS});
  const ended = new Promise(resolve => browser.on("exit", resolve));
  process.exitCode = 1; // unless the work is done before the browser ends
  const page = {complaints: [], requests: []};
  let onLoad;
  const send = connect(browser, ({method, params}) => {
    if (method === "Page.loadEventFired")
      onLoad?.();
    else if (method === "Network.requestWillBeSent" && !params.request.url.startsWith("data:"))
      page.requests.push(params.request.url);
    else if (/^(Log.entryAdded|Runtime.(exceptionThrown|consoleAPICalled)|Page.javascriptDialogOpening)$/.test(method))
      page.complaints.push(JSON.stringify(params));
  });
  try {
    const {targetId} = await send("Target.createTarget", {url: "about:blank"});
    const {sessionId} = await send("Target.attachToTarget", {targetId, flatten: true});
    page.send = (method, params) => send(method, params, sessionId);
    page.open = async (file, {width = 1280, height = 900, scheme = "light"} = {}) => {
      const loaded = new Promise(resolve => onLoad = resolve);
      await page.send("Emulation.setDeviceMetricsOverride", {width, height, deviceScaleFactor: 1, mobile: false});
      await page.send("Emulation.setEmulatedMedia", {features: [{name: "prefers-color-scheme", value: scheme}]});
      await page.send("Page.navigate", {url: url.pathToFileURL(file).href});
      await loaded;
    };
    page.evaluate = async expression => {
      const {result, exceptionDetails} = await page.send("Runtime.evaluate", {expression, returnByValue: true});
      if (exceptionDetails)
        throw new Error(`${expression}: ${result.description}`);
      return result.value;
    };
    for (const domain of ["Page", "Network", "Runtime", "Log"])
      await page.send(`${domain}.enable`);
    await work(page);
    process.exitCode = 0;
  } finally {
    send("Browser.close");
    await ended;
    fs.rmSync(profile, {recursive: true, force: true, maxRetries: 10});
  }
};
