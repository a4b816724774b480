//! Colours and light.

use hylith_packs::Diagnostic;
use hylith_packs::form::{Form, integer, open_object, string};
use hylith_protocol::packets;

/// A colour with eight bits a channel.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Color {
    /// The red channel.
    pub red: u8,
    /// The green channel.
    pub green: u8,
    /// The blue channel.
    pub blue: u8,
}

/// The light that a block, fluid or model gives.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Light {
    /// The level of red, 0 to 15.
    pub red: u8,
    /// The level of green, 0 to 15.
    pub green: u8,
    /// The level of blue, 0 to 15.
    pub blue: u8,
    /// The reach that clients draw. The server's light ignores it.
    pub radius: u8,
}

impl Color {
    /// Reads `#rgb`, `#rrggbb`, `#rrggbbaa`, `rgb(r, g, b)`, `rgba(r, g, b, a)` or `rgba(#rrggbb, a)`, without alpha.
    pub fn parse(text: &str) -> Option<Self> {
        parse_with_alpha(text).map(|(color, _)| color)
    }

    /// The colour as a tint, `0xffRRGGBB`.
    pub const fn argb(self) -> u32 {
        u32::from_be_bytes([0xff, self.red, self.green, self.blue])
    }

    /// The form of a colour in an asset: a string that [`parse`](Self::parse) accepts.
    pub fn form() -> impl Form<Value = Self> {
        form_with_alpha().then(|_, (color, _)| Some(color))
    }

    pub(crate) fn packet(self) -> packets::Color {
        packets::Color { red: self.red as i8, green: self.green as i8, blue: self.blue as i8 }
    }
}

impl Light {
    pub(crate) fn form() -> impl Form<Value = Self> {
        open_object(|keys| {
            let radius = keys.or("Radius", integer(0..=127).forgiving(), 0, "the reach that clients draw");
            let Color { red, green, blue } = keys.or_default("Color", Color::form(), "its colour and brightness");
            // Dividing by 17 maps 0..=255 onto the light levels 0..=15.
            Some(Self { red: red / 17, green: green / 17, blue: blue / 17, radius })
        })
    }

    pub(crate) fn packet(self) -> packets::ColorLight {
        let [radius, red, green, blue] = [self.radius, self.red, self.green, self.blue].map(|level| level as i8);
        packets::ColorLight { radius, red, green, blue }
    }
}

pub(crate) fn form_with_alpha() -> impl Form<Value = (Color, u8)> {
    string().then(|field, text| {
        let color = parse_with_alpha(&text);
        if color.is_none() {
            let finding = Diagnostic::error("bad-color", format!("`{text}` is not a colour"));
            field.report(finding.with_help("write `#rgb` or `#rrggbb` in hexadecimal digits"));
        }
        color
    })
}

fn parse_with_alpha(text: &str) -> Option<(Color, u8)> {
    let text = text.trim();
    if let Some(digits) = text.strip_prefix('#') {
        let digits: Vec<u8> = digits.chars().map(|digit| Some(digit.to_digit(16)? as u8)).collect::<Option<_>>()?;
        let channels: Vec<u8> = match digits.len() {
            3 | 4 => digits.iter().map(|digit| digit * 17).collect(),
            6 | 8 => digits.chunks(2).map(|pair| pair[0] * 16 + pair[1]).collect(),
            _ => return None,
        };
        let color = Color { red: channels[0], green: channels[1], blue: channels[2] };
        return Some((color, channels.get(3).copied().unwrap_or(255)));
    }
    let arguments = text.strip_prefix("rgba(").or_else(|| text.strip_prefix("rgb("))?.strip_suffix(')')?;
    let arguments: Vec<&str> = arguments.split(',').map(str::trim).collect();
    let (color, rest) = match &arguments[..] {
        [hex, rest @ ..] if hex.starts_with('#') => (Color::parse(hex)?, rest),
        [red, green, blue, rest @ ..] => {
            (Color { red: red.parse().ok()?, green: green.parse().ok()?, blue: blue.parse().ok()? }, rest)
        }
        _ => return None,
    };
    match rest {
        [] => Some((color, 255)),
        [alpha] => Some((color, (alpha.parse::<f32>().ok()? * 255.0).round() as u8)),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_notation_gives_the_same_colour() {
        let color = Color { red: 0xbb, green: 0xaa, blue: 0x99 };
        for text in ["#ba9", "#BBAA99", " #bbaa99ff", "rgb(187, 170, 153)", "rgba(#bbaa99, 1)"] {
            assert_eq!(parse_with_alpha(text), Some((color, 255)), "{text}");
        }
        assert_eq!(parse_with_alpha("rgba(187,170,153,0.2)"), Some((color, 51)));
        for text in ["", "#", "bbaa99", "#bbaa9", "#ééé", "rgb(1, 2)", "rgb(256, 0, 0)"] {
            assert_eq!(Color::parse(text), None, "{text}");
        }
    }
}
