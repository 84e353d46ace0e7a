//! Putting a translator's own texts into a catalogue, in place of any that it has.

use super::Catalogue;
use crate::Target;

impl Catalogue {
    /// The present translation of one form of message `index`.
    pub fn target(&self, index: usize, form: usize) -> Target {
        let message = &self.messages[index];
        let text = message.translations.get(form).cloned().unwrap_or_default();
        Target { is_confirmed: !text.is_empty() && !message.is_fuzzy(), text }
    }

    /// Gives message `index` a translation for each form. The message is fuzzy unless all its forms are confirmed. A
    /// form that has not changed stays as it is written.
    ///
    /// # Panics
    /// If `index` is beyond [`Catalogue::messages`].
    pub fn set_targets(&mut self, index: usize, forms: &[Target]) {
        if forms.iter().enumerate().all(|(form, target)| *target == self.target(index, form)) {
            return;
        }
        let message = &mut self.messages[index];
        let layout = &mut self.layouts[index];
        message.translations.resize(forms.len(), String::new());
        for (form, target) in forms.iter().enumerate() {
            if message.translations[form] != target.text {
                // In a compiled catalogue NUL ends a string, and EOT ends a context.
                message.translations[form] = target.text.replace(['\0', '\u{4}'], "");
                layout.written.get_mut(form).map(Option::take);
            }
        }
        message.flags.retain(|flag| flag != "fuzzy");
        if forms.iter().any(|form| !form.is_confirmed) && forms.iter().any(|form| !form.text.is_empty()) {
            message.flags.insert(0, "fuzzy".to_owned());
        }
        self.drafted.insert(index, None);
    }
}
