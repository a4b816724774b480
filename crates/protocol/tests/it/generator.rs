use crate::{layout, schema};

fn check(body: &str) -> Result<(), String> {
    layout::check(&schema::parse(&format!("protocol version=3 build=1 crc=0\n{body}"))?)
}

#[test]
fn a_wrong_fixed_figure_fails_the_build() {
    let fields = "    a bit\n    name str?\n    b bit\n    c i32?\n    d bit\n";
    assert_eq!(check(&format!("struct A fixed=7\n{fields}")), Ok(()));
    assert_eq!(
        check(&format!("struct A fixed=8\n{fields}")),
        Err("line 2: A: it says fixed=8, but its fields take 7 bytes".into())
    );
}

#[test]
fn other_mistakes_name_their_line() {
    assert_eq!(check("struct A fixed=0\n    b [B]"), Err("line 2: A: the type B is not defined".into()));
    assert_eq!(check("struct A"), Err("line 2: `fixed=` is missing".into()));
    let packet = |name| format!("packet {name} id=1 to=both channel=Default fixed=0 max=0\n");
    assert_eq!(check(&(packet("A") + &packet("B"))), Err("line 3: B: the id 1 is taken".into()));
}
