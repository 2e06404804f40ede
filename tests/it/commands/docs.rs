use super::{Desk, files_in, post};

const PAGE: &str = "# Mine\r\n\r\n<!-- agg report data/run.txt --normalize per-clock -->\r\nold\r\n<!-- /agg -->\r\n\r\n```\r\n<!-- agg report -->\r\n```\r\nThe end";

#[test]
fn a_changed_figure_makes_the_docs_stale_until_they_are_made_again() {
    let make = |desk: &Desk| {
        _ = desk.write("doc/page.md", PAGE).write("doc/data/run.txt", post(1, "GTX 980 @ 1300 MHz", 2000.5)).ok("docs")
    };
    let (desk, elsewhere) = (Desk::new(), Desk::new());
    [&desk, &elsewhere].into_iter().for_each(make);
    let made = files_in(&desk.path(""));
    assert_eq!(made, files_in(&elsewhere.path("")));
    let page = desk.read("doc/page.md");
    let (above, below) = PAGE.split_once("old").unwrap();
    assert!(
        page.starts_with(above) && page.ends_with(below) && page.contains("96.2") && page.contains("](charts/"),
        "{page}"
    );
    desk.ok("docs --check");

    let before = files_in(&desk.write("doc/data/run.txt", post(1, "GTX 980 @ 1300 MHz", 1500.5)).path(""));
    let ran = desk.run("docs --check");
    assert!(ran.code == 1 && ran.err.contains("stale: doc/page.md") && ran.err.contains(".svg"), "{ran:?}");
    assert_eq!(files_in(&desk.path("")), before);
    desk.ok("docs");
    desk.ok("docs --check");
    assert_ne!(files_in(&desk.path("doc/charts"))[0].1, made[0].1);
}

#[test]
fn a_marker_cannot_run_a_command_use_a_store_or_write_outside() {
    let (desk, outside) = (Desk::new(), Desk::new());
    desk.shell(&format!("ln -s {} link", outside.path("").display()));
    for (marker, cause) in [
        ("ingest x", "`compare`, `trend` or `formats`"),
        ("report --corpus; touch x", "`compare`, `trend` or `formats`"),
        ("report --corpus --store x", "`compare`, `trend` or `formats`"),
        ("report", "must name its data"),
        ("compare T4 K80", "must name its data"),
        ("report --corpus -b nbody --chart matrix", "can draw nothing"),
        ("report --corpus -m absent", "No results match"),
        ("report -", "only files and folders"),
        ("report --corpus -b nbody --out ../up", "outside the folder"),
        ("report --corpus -b nbody --out link", "outside the folder"),
        ("report --corpus -->\n<!-- agg report --corpus", "not closed"),
    ] {
        let page = format!("<!-- agg {marker} -->\n<!-- /agg -->\n");
        let ran = desk.write("page.md", &page).run("docs");
        assert!(ran.code == 2 && ran.err.contains(cause) && ran.err.contains("page.md: line 1"), "{marker}: {ran:?}");
        assert_eq!((desk.read("page.md"), files_in(&outside.path("")).len()), (page, 0));
    }
}
