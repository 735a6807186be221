//! Headless Chromium, driven over its DevTools pipe so that keys are really pressed.

use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use serde_json::{Value, json};

pub struct Browser {
    child: Child,
    messages: BufReader<ChildStdout>,
    session: Option<Value>,
}

impl Browser {
    pub fn open(page: &Path) -> Self {
        // The protocol is on descriptors 3 and 4.
        let mut child = Command::new("sh")
            .args(["-c", r#"exec chromium "$@" 3<&0 4>&1 < /dev/null > /dev/null 2>&1"#, "sh"])
            // The sandbox cannot start in a container, and no name resolves: the page needs none.
            .args(["--headless", "--no-sandbox", "--host-resolver-rules=MAP * ~NOTFOUND"])
            .args(["--disable-background-networking", "--disable-gpu", "--window-size=1100,900"])
            .arg("--remote-debugging-pipe")
            .arg(format!("--user-data-dir={}", page.with_file_name("profile").display()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let messages = BufReader::new(child.stdout.take().unwrap());
        let mut browser = Self { child, messages, session: None };
        let target = browser.call("Target.createTarget", json!({"url": "about:blank"}));
        let target = json!({"targetId": target["targetId"], "flatten": true});
        browser.session = Some(browser.call("Target.attachToTarget", target)["sessionId"].take());
        browser.call("Page.navigate", json!({"url": format!("file://{}", page.display())}));
        browser.evaluate(
            r#"return document.readyState == "complete"
                || new Promise((done) => addEventListener("load", () => done(true)));"#,
        );
        browser
    }

    /// Runs `script` as a function's body, and gives what that returns.
    pub fn evaluate(&mut self, script: &str) -> Value {
        let expression = format!(
            "(() => {{ const all = (selector) => [...document.querySelectorAll(selector)]; {script} }})()"
        );
        let request =
            json!({"expression": expression, "returnByValue": true, "awaitPromise": true});
        let mut answer = self.call("Runtime.evaluate", request);
        assert!(answer["exceptionDetails"].is_null(), "{answer:#}");
        answer["result"]["value"].take()
    }

    pub fn press(&mut self, key: &str, code: u8) {
        for kind in ["rawKeyDown", "keyUp"] {
            let event = json!({"type": kind, "key": key, "windowsVirtualKeyCode": code});
            self.call("Input.dispatchKeyEvent", event);
        }
    }

    fn call(&mut self, method: &str, parameters: Value) -> Value {
        let mut request = json!({"id": 1, "method": method, "params": parameters});
        if let Some(session) = &self.session {
            request["sessionId"] = session.clone();
        }
        write!(self.child.stdin.as_ref().unwrap(), "{request}\0").unwrap();
        loop {
            let mut bytes = Vec::new();
            self.messages.read_until(0, &mut bytes).unwrap();
            bytes.pop().expect("chromium is installed, and answers");
            let mut message: Value = serde_json::from_slice(&bytes).unwrap();
            if message["id"] == 1 {
                assert!(message["error"].is_null(), "{request}: {message}");
                return message["result"].take();
            }
        }
    }
}

impl Drop for Browser {
    /// Chromium exits when its pipe closes, which `wait` does first.
    fn drop(&mut self) {
        let _ = self.child.wait();
    }
}
