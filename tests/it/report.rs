//! The page of `--report`, as a headless browser shows it.

use std::os::unix::fs::MetadataExt;
use std::process::Command;

use crate::support::Folder;
use crate::traces::{GATE, PUMP};

const QUIET_BROWSER: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking \
                             --disable-component-update --disable-sync --window-size=1100,900 --dump-dom";

/// Opens `r.html`, and returns the value of the body of a function that runs after the page's own scripts.
fn in_browser(folder: &Folder, body: &str) -> String {
    let probe = format!("<script>document.body.textContent = '[[' + (() => {{ {body} }})() + ']]'</script></body>");
    folder.write("probed.html", folder.read("r.html").replace("</body>", &probe));
    let mut browser = Command::new("chromium");
    browser.args(QUIET_BROWSER.split_whitespace()).arg(format!("--user-data-dir={}", folder.path("profile").display()));
    // Chromium refuses to run as root in its sandbox. A new file belongs to the user.
    if folder.path("probed.html").metadata().unwrap().uid() == 0 {
        browser.arg("--no-sandbox");
    }
    let output =
        browser.arg(folder.path("probed.html")).output().expect("chromium is installed; `make test` does that");
    let page = String::from_utf8_lossy(&output.stdout);
    let value = page.split_once("<body>[[").and_then(|(_, rest)| rest.rsplit_once("]]"));
    value.unwrap_or_else(|| panic!("the probe did not run: {}", String::from_utf8_lossy(&output.stderr))).0.into()
}

#[test]
fn a_browser_draws_a_long_trace_and_moves_about_in_it() {
    let folder = Folder::with("m.sal", GATE);
    assert_eq!(folder.run(&["simulate", "m.sal", "full", "-n", "10000", "--report", "r.html"]).status, 0);
    let body = "const all = (selector) => [...document.querySelectorAll(selector)];
        const [canvas] = all('canvas'), [jump] = all('input'), status = () => all('output')[0].textContent;
        const picture = () => canvas.toDataURL();
        const atEnd = [status(), picture()];
        jump.value = 4321;
        jump.dispatchEvent(new Event('change'));
        canvas.dispatchEvent(new KeyboardEvent('keydown', { key: 'ArrowRight' }));
        const moved = [status(), picture()];
        all('button')[2].click();
        const texts = all('.states text').map((text) => text.firstChild.textContent);
        return [atEnd[0], moved[0], new Set([atEnd[1], moved[1], picture()]).size, texts, all('.initial').length].join('|');";
    assert_eq!(in_browser(&folder, body), "step 10000 of 10000|step 4322 of 10000|3|shut,opening,open,start,done|1");
}

#[test]
fn a_browser_shows_hostile_names_as_text() {
    let folder = Folder::with("<b>'.st", PUMP);
    assert_eq!(folder.run(&["prove", "<b>'.st", "--cycle-time", "10ms", "--report", "r.html"]).status, 1);
    let body = "const { lanes, time } = document.querySelector('figure.timing').diagram;
        return [
            document.querySelectorAll('img, b, script:not([type])').length,
            document.title === \"<b>'.st - saltus\",
            document.querySelector('.source').textContent.includes('document.title = \"stolen\"<' + '/script> &'),
            lanes.some((lane) => lane.name.includes('<img src=x')),
            time.times,
        ].join('|');";
    assert_eq!(in_browser(&folder, body), "2|true|true|true|0,10,20,30,40");
}

#[test]
fn a_report_has_the_lemmas_and_the_models_clock() {
    let folder = Folder::with("timeout.sal", include_str!("../../examples/reactor/timeout.sal"));
    let run = folder.run(&["prove", "timeout.sal", "every_alarm", "heard_alarm", "--report", "r.html", "--json"]);
    let (page, lemmas) = (folder.read("r.html"), run.result("heard_alarm")["lemmas"].as_array().unwrap().len());
    assert!(lemmas > 0 && page.matches("<li><code>").count() == lemmas, "{run}");
    assert!(page.contains("\"time\":{\"name\":\"now\"") && page.contains("controller: stage"));
}

#[test]
fn a_time_out_still_writes_what_is_settled() {
    let model = "m: CONTEXT = BEGIN s: MODULE = BEGIN LOCAL x: INTEGER INITIALIZATION x = 0 TRANSITION x' = x + 1 END;
        quick: THEOREM s |- G(x < 2); endless: THEOREM s |- G(F(x >= 0)); END";
    let folder = Folder::with("m.sal", model);
    let run =
        folder.run(&["bmc", "m.sal", "-d", "100000000", "--timeout", "1", "--report", "r.html", "--trace", "t.csv"]);
    let page = folder.read("r.html");
    assert!(page.contains("badge violated") && page.contains("out of time") && page.ends_with("</html>\n"), "{run}");
    assert_eq!(folder.read("t.csv"), "(step),x\n0,0\n1,1\n2,2\n");
}
