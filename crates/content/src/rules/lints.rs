//! Mistakes in blocks that only a checker reports, because Hylith's own server does not suffer from them.

use hylith_packs::{Diagnostic, Field, Value};

/// Checks a block's JSON after inheritance.
pub(crate) fn check_block(block: Field<'_>) {
    if !block.is_checked() || block.is_partial() {
        return;
    }
    let Some(json) = block.value() else { return };
    if let Some(bench) = json.get("Bench").filter(|bench| !bench.is_null())
        && !has_bench_entity(json)
    {
        let finding = Diagnostic::warning("bench-without-entity", "the bench does not open without a `BenchBlock`");
        let help = r#"add "BlockEntity": {"Components": {"BenchBlock": {}}} beside `Bench`"#;
        block.report(finding.at(bench.span()).with_help(help));
    }
    if let Some(draw_type) = json.get("DrawType")
        && matches!(draw_type.as_str(), Some("Model" | "CubeWithModel"))
        && draw_type.span().source().name() == json.span().source().name()
        && json.get("CustomModel").is_none_or(Value::is_null)
    {
        let finding = Diagnostic::warning("no-model", "the block is drawn as a model, but has no `CustomModel`");
        block.report(finding.at(draw_type.span()).with_help("add the path of a `.blockymodel` below `Common`"));
    }
}

/// Packs of early 2026 name the bench's entity under `State`, where later ones have a component.
fn has_bench_entity(block: &Value) -> bool {
    let at = |path: &[&str]| path.iter().try_fold(block, |value, key| value.get(key));
    at(&["BlockEntity", "Components", "BenchBlock"]).is_some() || at(&["State", "Id"]).is_some()
}
