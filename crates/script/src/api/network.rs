//! Messages between the copies of a pack on the servers of a network.

use std::sync::Arc;

use hylith_network::Network;
use hylith_server::Server;
use serde::{Deserialize, Serialize};

use super::players::uuid_of;
use super::{Answer, Binding, Request, Section};
use crate::host::Scripts;
use crate::value::{self, Data};
use crate::vm::Cause;
use crate::{limits, tasks};

/// The network's topic under which all scripts' messages go, with the version of [`Message`].
const TOPIC: &str = "hylith:scripts:1";

pub(super) const API: Section = Section::functions(
    "network",
    "In a [network of servers](networks.md), a pack can send messages to itself on the other servers.",
    &[
        Binding::new("name", "() -> string?", "This server's name, or `nil` if it is in no network.", |request| {
            Ok(network(request).as_deref().map(Network::name).into())
        }),
        Binding::new(
            "publish",
            "(topic: string, value: any) -> ()",
            "Sends a value to the other servers that are in touch now. Without a network it does nothing.",
            publish,
        ),
        Binding::new(
            "subscribe",
            "(topic: string, handler: (message: NetworkMessage) -> ()) -> ()",
            "Runs a task for each message on a topic, in each world that has subscribed.",
            subscribe,
        ),
        Binding::new(
            "transfer",
            "(player: Entity, server: string) -> ()",
            "Sends a player to another server, or to the emptiest of a group.",
            transfer,
        )
        .waiting(),
    ],
);

#[derive(Clone, Serialize, Deserialize)]
struct Message {
    pack: String,
    topic: String,
    value: serde_json::Value,
}

fn network(request: &Request<'_>) -> Option<Arc<Network>> {
    request.server().shared()
}

fn publish(request: &mut Request<'_>) -> Answer {
    let (pack, topic, value) = (request.vm.pack().to_owned(), request.text(0)?, value::to_json(request.get(1))?);
    let text = serde_json::json!(Message { pack, topic, value }).to_string();
    if text.len() > limits::MESSAGE_BYTES {
        return Err(format!("a message may have {} KiB as JSON", limits::MESSAGE_BYTES >> 10).into());
    }
    request.charge(1)?;
    if let Some(network) = network(request) {
        drop(network.publish(TOPIC, &text));
    }
    Ok(Data::Nil)
}

fn subscribe(request: &mut Request<'_>) -> Answer {
    request.vm.keep_function(key(&request.text(0)?), request.function(1)?)?;
    if let Some(network) = network(request) {
        request.shared().listening.call_once(|| network.on_message(TOPIC, deliver));
    }
    Ok(Data::Nil)
}

fn deliver(server: &Server, sender: &str, text: &str) {
    let Ok(message) = serde_json::from_str::<Message>(text) else { return };
    for world in server.worlds() {
        let (Message { pack, topic, value }, sender) = (message.clone(), sender.to_owned());
        world.run(move |world| {
            if let Some(vm) = Scripts::of_pack(world, &pack)
                && let Some(handler) = vm.function(&key(&topic))
            {
                let message = Data::Record(vec![("server", sender.into()), ("value", Data::Json(value))]);
                tasks::spawn(world, &vm, Cause::Server, &handler, message);
            }
        });
    }
}

fn key(topic: &str) -> String {
    format!("subscription {topic}")
}

fn transfer(request: &mut Request<'_>) -> Answer {
    let (player, to) = (uuid_of(request)?, request.text(1)?);
    let network = network(request).ok_or("this server is in no network")?;
    request.charge(1)?;
    let wake = tasks::Wake::park(request)?;
    network.transfer(player, &to).then(move |outcome| match outcome {
        Some(Ok(_)) => wake.send(Ok(Data::Nil)),
        Some(Err(error)) => wake.send(Err(format!("transfer: {error}").into())),
        None => wake.send(Err("transfer: the server is stopping".into())),
    });
    Ok(Data::Nil)
}
