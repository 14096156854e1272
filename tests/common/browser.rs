//! Drives headless Chromium through its DevTools pipe, with real input events.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

const TIMEOUT: Duration = Duration::from_secs(60);

pub struct Browser {
    process: Child,
    messages: Receiver<Value>,
    session: Option<Value>,
    calls: u64,
    _profile: tempfile::TempDir,
}

impl Browser {
    pub fn start() -> Self {
        let profile = tempfile::tempdir().unwrap();
        let is_root = profile.path().metadata().unwrap().uid() == 0;
        // Chromium reads commands from descriptor 3 and answers on 4.
        let mut process = Command::new("sh")
            .args(["-c", r#"exec chromium "$@" 3<&0 4>&1 </dev/null >/dev/null"#, "sh"])
            .args(["--headless", "--remote-debugging-pipe", "--disable-gpu", "--disable-quic"])
            .args(["--no-first-run", "--disable-background-networking", "--disable-sync"])
            .args(["--disable-component-update", "--no-proxy-server"])
            .arg("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .args(is_root.then_some("--no-sandbox"))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let (sender, messages) = channel();
        let answers = BufReader::new(process.stdout.take().unwrap()).split(0).map_while(Result::ok);
        std::thread::spawn(move || {
            { answers }.try_for_each(|text| sender.send(serde_json::from_slice(&text).unwrap()))
        });
        let mut browser = Self { process, messages, session: None, calls: 0, _profile: profile };
        let target =
            &browser.call("Target.createTarget", json!({"url": "about:blank"}))["targetId"];
        let attach = json!({"targetId": target, "flatten": true});
        browser.session = Some(browser.call("Target.attachToTarget", attach)["sessionId"].take());
        browser.call("Runtime.enable", json!({}));
        browser.call("Network.enable", json!({}));
        let screen = json!({"width": 900, "height": 700, "deviceScaleFactor": 1, "mobile": false});
        browser.call("Emulation.setDeviceMetricsOverride", screen);
        browser
    }

    /// Calls a DevTools method. Fails if the page has thrown an exception or used the network.
    pub fn call(&mut self, method: &str, params: Value) -> Value {
        self.send(method, params).unwrap();
        loop {
            let mut message = self.messages.recv_timeout(TIMEOUT).expect("Chromium answers");
            assert!(message["method"] != "Runtime.exceptionThrown", "{message}");
            if let Some(url) = message["params"]["request"]["url"].as_str() {
                let is_local =
                    ["file:", "data:", "http://127.0.0.1:"].map(|own| url.starts_with(own));
                assert!(is_local.contains(&true), "asked for {url}");
            }
            if message["id"] == self.calls {
                assert!(message["error"].is_null(), "{method}: {message}");
                return message["result"].take();
            }
        }
    }

    fn send(&mut self, method: &str, params: Value) -> std::io::Result<()> {
        self.calls += 1;
        let mut message = json!({"id": self.calls, "method": method, "params": params});
        if let Some(session) = &self.session {
            message["sessionId"] = session.clone();
        }
        self.process.stdin.as_ref().unwrap().write_all(format!("{message}\0").as_bytes())
    }

    /// Loads a page afresh.
    pub fn open(&mut self, url: &str) {
        for url in ["about:blank", url] {
            self.call("Page.navigate", json!({"url": url}));
            let loaded = format!("location.protocol[0] == '{}' && document.readyState", &url[..1]);
            self.expect(&loaded, "complete");
        }
        // Chromium drops input until a page's first frame is shown, which a screenshot waits for.
        self.pass_frames();
        self.call("Page.captureScreenshot", json!({"optimizeForSpeed": true}));
    }

    /// Waits until the page has had the chance to draw.
    pub fn pass_frames(&mut self) {
        let frames =
            "new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))";
        self.call("Runtime.evaluate", json!({"expression": frames, "awaitPromise": true}));
    }

    /// Emulates a phone with a touch screen.
    pub fn become_a_phone(&mut self, [width, height]: [u32; 2]) {
        let screen =
            json!({"width": width, "height": height, "deviceScaleFactor": 2, "mobile": true});
        self.call("Emulation.setDeviceMetricsOverride", screen);
        self.call("Emulation.setTouchEmulationEnabled", json!({"enabled": true}));
    }

    pub fn evaluate(&mut self, expression: &str) -> Value {
        let request = json!({"expression": expression, "returnByValue": true});
        self.call("Runtime.evaluate", request)["result"]["value"].take()
    }

    /// Waits until `probe` returns `expected`.
    #[track_caller]
    pub fn wait_for<T: PartialEq + std::fmt::Debug>(
        &mut self,
        expected: T,
        probe: impl Fn(&mut Self) -> T,
    ) {
        let start = Instant::now();
        while probe(self) != expected && start.elapsed() < TIMEOUT / 3 {
            std::thread::sleep(Duration::from_millis(15));
        }
        assert_eq!(probe(self), expected);
    }

    #[track_caller]
    pub fn expect(&mut self, expression: &str, expected: impl Into<Value>) {
        self.wait_for(expected.into(), |browser| browser.evaluate(expression));
    }

    /// Returns a PNG.
    pub fn screenshot(&mut self) -> Vec<u8> {
        let answer = self.call("Page.captureScreenshot", json!({"optimizeForSpeed": true}));
        BASE64_STANDARD.decode(answer["data"].as_str().unwrap()).unwrap()
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        self.session = None;
        let is_closing = self.send("Browser.close", json!({})).is_ok();
        // The pipe closes when Chromium ends.
        while is_closing && self.messages.recv_timeout(TIMEOUT / 6).is_ok() {}
        self.process.kill().and_then(|()| self.process.wait()).ok();
    }
}
