//! Short ways to make and read a `FormattedMessage`.

use std::fmt;

use crate::packets::{FormattedMessage, ParamValue, StringParamValue};

impl FormattedMessage {
    /// Text that the client shows as it is, with no markup.
    pub fn text(text: impl Into<String>) -> Self {
        Self { raw_text: Some(text.into()), ..Self::default() }
    }

    /// Text that the client looks up in its translations.
    pub fn translated(key: impl Into<String>) -> Self {
        Self { message_id: Some(key.into()), ..Self::default() }
    }

    /// Adds a value for a translation's `{name}`.
    #[must_use]
    pub fn with_param(mut self, name: &str, value: impl Into<String>) -> Self {
        let value = StringParamValue { value: Some(value.into()) };
        self.params.get_or_insert_default().push((name.into(), value.into()));
        self
    }

    /// Sets the colour, given as `#rrggbb`.
    #[must_use]
    pub fn with_color(mut self, color: &str) -> Self {
        self.color = Some(color.into());
        self
    }
}

/// The raw text, or else the translation's key and its values; then the children.
impl fmt::Display for FormattedMessage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.raw_text.as_deref().or(self.message_id.as_deref()).unwrap_or_default())?;
        for (name, value) in self.params.iter().flatten() {
            match value {
                ParamValue::StringParamValue(text) => {
                    write!(f, " {name}={}", text.value.as_deref().unwrap_or_default())
                }
                ParamValue::BoolParamValue(flag) => write!(f, " {name}={}", flag.value),
                ParamValue::DoubleParamValue(number) => write!(f, " {name}={}", number.value),
                ParamValue::IntParamValue(number) => write!(f, " {name}={}", number.value),
                ParamValue::LongParamValue(number) => write!(f, " {name}={}", number.value),
            }?;
        }
        self.children.iter().flatten().try_for_each(|child| child.fmt(f))
    }
}
