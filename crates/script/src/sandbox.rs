//! Sets up a VM's globals, and loads its modules.
//!
//! Luau has no library for files, sockets or processes. What is left to take away is whatever loads code from
//! elsewhere or reaches into other functions. Everything that modules share is read-only.

use mlua::chunk::ChunkMode;
use mlua::{Function, LightUserData, Lua, MultiValue, Table, Value, VmState};

use crate::api::{self, Binding};
use crate::program::ModuleId;
use crate::vm::{self, Vm};
use crate::{limits, meter};

/// The globals that scripts do not get. `require` is replaced in each module.
const REMOVED: [&str; 6] = ["collectgarbage", "getfenv", "loadstring", "newproxy", "require", "setfenv"];

/// The functions of `prelude.luau`, which turn a binding into a function for scripts.
pub(crate) struct Wrappers(Table);

/// Prepares a new VM, and offers the API as the module `@hylith`.
pub(crate) fn prepare(vm: &Vm) -> mlua::Result<Wrappers> {
    let lua = &vm.lua;
    let wrappers = Wrappers(lua.load(include_str!("luau/prelude.luau")).set_name("=prelude").call(())?);
    let (globals, module, methods) = (lua.globals(), lua.create_table()?, lua.create_table()?);
    for name in REMOVED {
        globals.raw_set(name, Value::Nil)?;
    }
    globals.raw_set("print", wrappers.wrap(lua, &api::PRINT)?)?;
    for section in api::SECTIONS {
        let table = if section.is_methods { methods.clone() } else { lua.create_table()? };
        for binding in section.bindings {
            table.raw_set(binding.name, wrappers.wrap(lua, binding)?)?;
        }
        if !section.is_methods {
            table.set_readonly(true);
            module.raw_set(section.name, table)?;
        }
    }
    // An entity is a light userdata, which costs no allocation, compares by value and cannot be made by a script.
    let metatable = lua.create_table_from([("__index", &methods)])?;
    for table in [&module, &methods, &metatable] {
        table.set_readonly(true);
    }
    lua.set_type_metatable::<LightUserData>(Some(metatable));
    vm.state.lock().built_in_modules.push(("@hylith", Value::Table(module)));
    lua.sandbox(true)?;
    lua.globals().set_readonly(true);
    lua.set_memory_limit(limits::MEMORY)?;
    lua.set_interrupt(|lua| if meter::is_out_of_time() { Err(out_of_time(lua)) } else { Ok(VmState::Continue) });
    Ok(wrappers)
}

/// The error that ends a script, with the line that it has reached.
fn out_of_time(lua: &Lua) -> mlua::Error {
    // The innermost frames may be those of a library function and its wrapper.
    let place = (0..4).find_map(|level| {
        lua.inspect_stack(level, |frame| {
            let file = frame.source().source?.strip_prefix('@')?.to_owned();
            Some(format!("{file}:{}: ", frame.current_line()?))
        })?
    });
    mlua::Error::runtime(place.unwrap_or_default() + "out of time")
}

impl Wrappers {
    pub(crate) fn wrap(&self, lua: &Lua, binding: &'static Binding) -> mlua::Result<Function> {
        let raw = lua.create_function(move |_, args: MultiValue| Ok(binding.invoke(args)))?;
        self.0.raw_get::<Function>(if binding.waits { "wrapWaiting" } else { "wrap" })?.call(raw)
    }
}

/// Runs a module unless it has run, and gives what it returned.
pub(crate) fn require(vm: &Vm, id: &ModuleId) -> mlua::Result<Value> {
    let module = vm.program.module(id).ok_or_else(|| mlua::Error::runtime("there is no such script"))?;
    match vm.state.lock().modules.get(id) {
        Some(Some(value)) => return Ok(value.clone()),
        Some(None) => return Err(mlua::Error::runtime(format!("{} is required in a circle", module.location))),
        None => {}
    }
    // Only the server's own compiler makes bytecode, since Luau does not verify it.
    let bytecode = module.bytecode.as_deref().map_err(mlua::Error::runtime)?;
    let chunk = vm.lua.load(bytecode).set_mode(ChunkMode::Binary).set_name(format!("@{}", module.location));
    let chunk = chunk.set_environment(environment(&vm.lua, id.clone())?);
    vm.state.lock().modules.insert(id.clone(), None);
    let outcome = chunk.call::<Value>(());
    match &outcome {
        Ok(value) => vm.state.lock().modules.insert(id.clone(), Some(value.clone())),
        Err(_) => vm.state.lock().modules.remove(id),
    };
    outcome
}

/// The globals of one module: the shared ones, and a `require` that knows where the module is.
pub(crate) fn environment(lua: &Lua, from: ModuleId) -> mlua::Result<Table> {
    let require = lua.create_function(move |_, written: Value| {
        let written = api::text(&written).map_err(|fault| mlua::Error::runtime(format!("require: {}", fault.0)))?;
        let vm = vm::running().ok_or_else(|| mlua::Error::runtime("require cannot be used here"))?;
        if let Some((_, module)) = vm.state.lock().built_in_modules.iter().find(|(name, _)| *name == written) {
            return Ok(module.clone());
        }
        require(&vm, &vm.program.resolve(&from, &written).map_err(mlua::Error::runtime)?)
    })?;
    let environment = lua.create_table_from([("require", require)])?;
    environment.set_metatable(Some(lua.create_table_from([("__index", lua.globals())])?))?;
    // This lets Luau call built-in functions such as `math.floor` directly.
    environment.set_safeenv(true);
    Ok(environment)
}
