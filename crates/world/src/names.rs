//! Joins the names in saves to the registries.

pub(crate) use hylith_content::ContentNames;
