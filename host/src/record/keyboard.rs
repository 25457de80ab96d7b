//! Turns the name of a key, such as `Enter` or `Control+a`, into the events of pressing it on a US keyboard.
//!
//! Modifiers are only flags on those events. They are never pressed themselves, and Shift does not change the key:
//! `Shift+a` types `a`.

use super::devtools::commands::{DispatchKeyEvent, KeyEventKind};

/// The protocol's bit for Shift.
const SHIFT: u8 = 8;

/// How each modifier is written, and the protocol's bit for it.
const MODIFIERS: &[(&str, u8)] = &[
    ("Alt+", 1),
    ("Control+", 2),
    ("Meta+", 4),
    ("Shift+", SHIFT),
];

/// The `keyCode` of F1. Those of the other function keys follow it.
const F1_KEY_CODE: u8 = 112;

/// The number of the last function key.
const LAST_FUNCTION_KEY: u8 = 24;

/// A key, with the modifiers that are held for it.
pub struct Chord {
    key: Key,
    /// The bits of [`MODIFIERS`].
    modifiers: u8,
}

impl Chord {
    /// Reads any number of modifiers and then a key, as in `Control+Shift+Tab`. Gives `None` for an unknown key.
    pub fn parse(text: &str) -> Option<Self> {
        let mut modifiers = 0;
        let mut name = text;
        while let Some((prefix, bit)) = MODIFIERS
            .iter()
            .find(|(prefix, _)| name.starts_with(prefix))
        {
            modifiers |= bit;
            name = &name[prefix.len()..];
        }
        if name == "Space" {
            name = " ";
        }
        let key = Key::from_name(name)?;
        Some(Self { key, modifiers })
    }

    /// The event of the key going down.
    pub fn down(&self) -> DispatchKeyEvent<'_> {
        match self.typed_text() {
            Some(text) => self.event(KeyEventKind::Down, Some(text)),
            None => self.event(KeyEventKind::RawDown, None),
        }
    }

    /// The event of the key coming up.
    pub fn up(&self) -> DispatchKeyEvent<'_> {
        self.event(KeyEventKind::Up, None)
    }

    /// What the chord types. A shortcut such as `Control+a` types nothing, and neither does a key such as `Escape`.
    fn typed_text(&self) -> Option<&str> {
        let is_shortcut = self.modifiers & !SHIFT != 0;
        if is_shortcut {
            return None;
        }
        match self.key.name.as_str() {
            "Enter" => Some("\r"),
            character if character.len() == 1 => Some(character),
            _ => None,
        }
    }

    fn event<'a>(&'a self, kind: KeyEventKind, text: Option<&'a str>) -> DispatchKeyEvent<'a> {
        DispatchKeyEvent {
            kind,
            modifiers: self.modifiers,
            key: &self.key.name,
            code: &self.key.code,
            windows_virtual_key_code: self.key.key_code,
            text,
        }
    }
}

/// A key, as a page sees it in a `KeyboardEvent`.
struct Key {
    /// Its `key`: what it means, such as `a`.
    name: String,
    /// Its `code`: where it is on the keyboard, such as `KeyA`.
    code: String,
    /// Its `keyCode`, such as 65.
    key_code: u8,
}

impl Key {
    /// The letter, digit, function key or row of [`OTHER_KEYS`] with that name.
    fn from_name(name: &str) -> Option<Self> {
        let key = |code: String, key_code: u8| Self {
            name: name.to_owned(),
            code,
            key_code,
        };
        if let [character] = name.as_bytes() {
            // The `keyCode` of a letter or a digit is its ASCII code, in upper case.
            let upper = character.to_ascii_uppercase();
            if character.is_ascii_alphabetic() {
                return Some(key(format!("Key{}", char::from(upper)), upper));
            }
            if character.is_ascii_digit() {
                return Some(key(format!("Digit{name}"), upper));
            }
        }
        for number in 1..=LAST_FUNCTION_KEY {
            if name == format!("F{number}") {
                return Some(key(name.to_owned(), F1_KEY_CODE + number - 1));
            }
        }
        let &(_, code, key_code) = OTHER_KEYS.iter().find(|(known, ..)| *known == name)?;
        Some(key(code.to_owned(), key_code))
    }
}

/// The `key`, `code` and `keyCode` of every other key, after Puppeteer's US layout.
const OTHER_KEYS: &[(&str, &str, u8)] = &[
    // Keys with a name.
    ("Power", "Power", 0),
    ("Eject", "Eject", 0),
    ("Cancel", "Abort", 3),
    ("Help", "Help", 6),
    ("Backspace", "Backspace", 8),
    ("Tab", "Tab", 9),
    ("Clear", "Numpad5", 12),
    ("Enter", "Enter", 13),
    ("Shift", "ShiftLeft", 16),
    ("Control", "ControlLeft", 17),
    ("Alt", "AltLeft", 18),
    ("Pause", "Pause", 19),
    ("CapsLock", "CapsLock", 20),
    ("Escape", "Escape", 27),
    ("Convert", "Convert", 28),
    ("NonConvert", "NonConvert", 29),
    ("Accept", "undefined", 30),
    ("ModeChange", "undefined", 31),
    ("PageUp", "Numpad9", 33),
    ("PageDown", "Numpad3", 34),
    ("End", "End", 35),
    ("Home", "Home", 36),
    ("ArrowLeft", "ArrowLeft", 37),
    ("ArrowUp", "Numpad8", 38),
    ("ArrowRight", "ArrowRight", 39),
    ("ArrowDown", "Numpad2", 40),
    ("Select", "Select", 41),
    ("Print", "undefined", 42),
    ("Execute", "Open", 43),
    ("PrintScreen", "PrintScreen", 44),
    ("Insert", "Insert", 45),
    ("Delete", "Delete", 46),
    ("Meta", "MetaLeft", 91),
    ("ContextMenu", "ContextMenu", 93),
    ("NumLock", "NumLock", 144),
    ("ScrollLock", "ScrollLock", 145),
    ("AudioVolumeMute", "AudioVolumeMute", 173),
    ("AudioVolumeDown", "AudioVolumeDown", 174),
    ("AudioVolumeUp", "AudioVolumeUp", 175),
    ("MediaTrackNext", "MediaTrackNext", 176),
    ("MediaTrackPrevious", "MediaTrackPrevious", 177),
    ("MediaStop", "MediaStop", 178),
    ("MediaPlayPause", "MediaPlayPause", 179),
    ("AltGraph", "AltGraph", 225),
    ("Attn", "undefined", 246),
    ("CrSel", "Props", 247),
    ("ExSel", "undefined", 248),
    ("EraseEof", "undefined", 249),
    ("Play", "undefined", 250),
    ("ZoomOut", "undefined", 251),
    // Keys that type a character.
    (" ", "Space", 32),
    ("\0", "NumpadDecimal", 46),
    (")", "Digit0", 48),
    ("!", "Digit1", 49),
    ("@", "Digit2", 50),
    ("#", "Digit3", 51),
    ("$", "Digit4", 52),
    ("%", "Digit5", 53),
    ("^", "Digit6", 54),
    ("&", "Digit7", 55),
    ("(", "Digit9", 57),
    ("*", "NumpadMultiply", 106),
    ("+", "NumpadAdd", 107),
    ("-", "NumpadSubtract", 109),
    ("/", "NumpadDivide", 111),
    (";", "Semicolon", 186),
    (":", "Semicolon", 186),
    ("=", "Equal", 187),
    (",", "Comma", 188),
    ("<", "Comma", 188),
    ("_", "Minus", 189),
    (".", "Period", 190),
    (">", "Period", 190),
    ("?", "Slash", 191),
    ("`", "Backquote", 192),
    ("~", "Backquote", 192),
    ("[", "BracketLeft", 219),
    ("{", "BracketLeft", 219),
    ("\\", "Backslash", 220),
    ("|", "Backslash", 220),
    ("]", "BracketRight", 221),
    ("}", "BracketRight", 221),
    ("'", "Quote", 222),
    ("\"", "Quote", 222),
];
