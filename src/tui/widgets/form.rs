//! A form of text fields and choices, with one button below them. `Id` names its fields.

use std::fmt::Display;
use std::str::FromStr;

use anyhow::{Result, anyhow};
use crossterm::event::KeyCode;
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Position, Rect};
use ratatui::text::Line;
use ratatui::widgets::Paragraph;
use tui_input::Input;

use super::{complete_path, cut, width_of};
use crate::tui::Theme;
use crate::tui::action::Action;
use crate::tui::keymap::{Keymap, Keys};
use crate::tui::typed::Typed;

pub fn draw_input(frame: &mut Frame, area: Rect, input: &Input, has_cursor: bool) {
    let scroll = input.visual_scroll(usize::from(area.width.saturating_sub(1)));
    frame.render_widget(Paragraph::new(input.value()).scroll((0, scroll as u16)), area);
    if has_cursor {
        frame.set_cursor_position((area.x + input.visual_cursor().saturating_sub(scroll) as u16, area.y));
    }
}

pub struct FormField<Id> {
    id: Id,
    label: String,
    content: Content,
    takes_paths: bool,
}

enum Content {
    /// The placeholder shows what an empty field means.
    Text {
        input: Input,
        placeholder: String,
    },
    Choice {
        choices: Vec<String>,
        chosen: usize,
    },
}

impl Content {
    fn choice(choices: &[&str]) -> Self {
        Self::Choice { choices: choices.iter().map(|&choice| choice.to_owned()).collect(), chosen: 0 }
    }

    fn text(&self) -> &str {
        match self {
            Self::Text { input, .. } => input.value().trim(),
            Self::Choice { choices, chosen } => choices.get(*chosen).map_or("", String::as_str),
        }
    }
}

impl<Id> FormField<Id> {
    pub fn text(id: Id, label: &str, placeholder: &str) -> Self {
        Self {
            id,
            label: label.to_owned(),
            content: Content::Text { input: Input::default(), placeholder: placeholder.to_owned() },
            takes_paths: false,
        }
    }

    /// Tab completes its words as paths.
    pub fn with_paths(self, takes_paths: bool) -> Self {
        Self { takes_paths, ..self }
    }

    pub fn choice(id: Id, label: &str, choices: &[&str]) -> Self {
        Self { id, label: label.to_owned(), content: Content::choice(choices), takes_paths: false }
    }
}

pub struct Form<Id> {
    fields: Vec<FormField<Id>>,
    button: &'static str,
    /// What the hints call pressing it.
    pub verb: &'static str,
    /// Without it, no row is marked.
    pub has_focus: bool,
    /// One past the last field is the button.
    selected: usize,
    is_typing: bool,
    /// The first field in view.
    first: usize,
    /// As last drawn: each row's place, with its field's number or the button's.
    drawn: Vec<(Rect, usize)>,
}

/// Its values.
impl<Id: Copy + PartialEq> Form<Id> {
    pub fn new(fields: Vec<FormField<Id>>, button: &'static str) -> Self {
        Self {
            fields,
            button,
            verb: "start",
            has_focus: true,
            selected: 0,
            is_typing: false,
            first: 0,
            drawn: Vec::new(),
        }
    }

    fn field(&self, id: Id) -> Option<&FormField<Id>> {
        self.fields.iter().find(|field| field.id == id)
    }

    fn content_mut(&mut self, id: Id) -> Option<&mut Content> {
        self.fields.iter_mut().find(|field| field.id == id).map(|field| &mut field.content)
    }

    pub fn label(&self, id: Id) -> &str {
        self.field(id).map_or("", |field| &field.label)
    }

    pub fn text(&self, id: Id) -> &str {
        self.field(id).map_or("", |field| field.content.text())
    }

    /// `None` for an empty field.
    pub fn parsed<T: FromStr<Err: Display>>(&self, id: Id) -> Result<Option<T>> {
        match self.text(id) {
            "" => Ok(None),
            text => text.parse().map(Some).map_err(|error| anyhow!("{}: {error}", self.label(id))),
        }
    }

    /// As a shell would split them.
    pub fn words(&self, id: Id) -> Result<Vec<String>> {
        shell_words::split(self.text(id)).map_err(|error| anyhow!("{}: {error}", self.label(id)))
    }

    /// A choice that the field does not have changes nothing.
    pub fn set(&mut self, id: Id, text: &str) {
        match self.content_mut(id) {
            Some(Content::Text { input, .. }) => *input = Input::new(text.to_owned()),
            Some(Content::Choice { choices, chosen }) => {
                *chosen = choices.iter().position(|choice| choice == text).unwrap_or(*chosen);
            }
            None => {}
        }
    }

    /// Keeps the current choice if it can.
    pub fn set_choices(&mut self, id: Id, choices: &[&str]) {
        let current = self.text(id).to_owned();
        if let Some(content) = self.content_mut(id) {
            *content = Content::choice(choices);
        }
        self.set(id, &current);
    }

    pub fn set_placeholder(&mut self, id: Id, text: String) {
        if let Some(Content::Text { placeholder, .. }) = self.content_mut(id) {
            *placeholder = text;
        }
    }
}

/// Its keys, and drawing it.
impl<Id: Copy + PartialEq + 'static> Form<Id> {
    pub fn is_typing(&self) -> bool {
        self.is_typing
    }

    /// Does nothing if there is no such field.
    pub fn select(&mut self, id: Id) {
        self.selected = self.fields.iter().position(|field| field.id == id).unwrap_or(self.selected);
    }

    /// The field that the keys go to. `None` on the button.
    pub fn selected(&self) -> Option<Id> {
        self.fields.get(self.selected).map(|field| field.id)
    }

    /// `this` finds the form within its screen.
    pub fn add_keys<'a, S>(
        &self,
        keys: &mut Keymap<'a, S>,
        this: impl Fn(&mut S) -> &mut Self + Copy + 'a,
        submit: impl Fn(&mut S) -> Action + Copy + 'a,
    ) {
        if self.is_typing && self.fields.get(self.selected).is_some_and(|field| field.takes_paths) {
            keys.on(Keys::new("tab", [KeyCode::Tab]), "complete", move |screen, _| this(screen).complete());
        }
        let between_fields = Keys::new("↑↓", [KeyCode::Up, KeyCode::Down, KeyCode::Tab, KeyCode::BackTab]);
        keys.change(between_fields, "field", move |screen, key| this(screen).move_selection(key));
        if self.is_typing {
            keys.change(Keys::enter(), "next field", move |screen, _| {
                this(screen).move_selection(KeyCode::Down);
            });
            keys.change(Keys::escape(), "stop typing", move |screen, _| this(screen).is_typing = false);
            return;
        }
        match self.fields.get(self.selected).map(|field| &field.content) {
            Some(Content::Text { .. }) => {
                keys.change(Keys::enter(), "type", move |screen, key| this(screen).operate(key));
            }
            Some(Content::Choice { .. }) => {
                keys.change(Keys::sideways().and(Keys::enter()).and(' '), "change", move |screen, key| {
                    this(screen).operate(key);
                });
            }
            None => return keys.on(Keys::enter().and('s'), self.verb, move |screen, _| submit(screen)),
        }
        keys.on('s', self.verb, move |screen, _| submit(screen));
    }

    fn complete(&mut self) -> Action {
        match &mut self.fields[self.selected].content {
            Content::Text { input, .. } => complete_path(input, true).map_or(Action::Nothing, Action::Tell),
            Content::Choice { .. } => Action::Nothing,
        }
    }

    fn move_selection(&mut self, key: KeyCode) {
        let rows = self.fields.len() + 1;
        let step = if matches!(key, KeyCode::Up | KeyCode::BackTab) { rows - 1 } else { 1 };
        self.selected = (self.selected + step) % rows;
        self.is_typing = false;
    }

    /// Starts typing in the selected field, or changes its choice.
    fn operate(&mut self, key: KeyCode) {
        match self.fields.get_mut(self.selected).map(|field| &mut field.content) {
            Some(Content::Text { .. }) => self.is_typing = true,
            Some(Content::Choice { choices, chosen }) if !choices.is_empty() => {
                let step = if key == KeyCode::Left { choices.len() - 1 } else { 1 };
                *chosen = (*chosen + step) % choices.len();
            }
            _ => {}
        }
    }

    pub fn take_text(&mut self, text: Typed) {
        if let Some(Content::Text { input, .. }) =
            self.fields.get_mut(self.selected).map(|field| &mut field.content)
        {
            self.is_typing = true;
            text.edit(input);
        }
    }

    /// Acts as enter on the row that was clicked. Returns whether that was the button.
    pub fn click(&mut self, at: Position) -> bool {
        let Some(&(_, row)) = self.drawn.iter().find(|(place, _)| place.contains(at)) else { return false };
        self.selected = row;
        self.is_typing = false;
        self.operate(KeyCode::Enter);
        row == self.fields.len()
    }

    pub fn height(&self) -> u16 {
        self.fields.len() as u16 + 2
    }

    /// The fields scroll if they must, above the button.
    pub fn draw(&mut self, frame: &mut Frame, area: Rect, theme: Theme) {
        let count = self.fields.len();
        let in_view = usize::from(area.height.saturating_sub(2)).clamp(1, count);
        self.first = self.first.min(count - in_view);
        if self.selected < count {
            self.first = self.first.clamp((self.selected + 1).saturating_sub(in_view), self.selected);
        }
        let label_width =
            self.fields.iter().map(|field| width_of(&field.label) as u16).max().unwrap_or(0) + 4;
        let columns = Layout::horizontal([Constraint::Length(label_width), Constraint::Fill(1)]);
        let selected = self.selected;
        let has_focus = self.has_focus;
        let marked = |index: usize, text: &str| {
            if index == selected && has_focus {
                Line::styled(format!("▸ {text}"), theme.accent.bold())
            } else {
                Line::styled(format!("  {text}"), theme.dim)
            }
        };
        self.drawn.clear();
        let mut rows = area.rows();
        for (index, row) in (self.first..self.first + in_view).zip(&mut rows) {
            let field = &self.fields[index];
            let [label, value] = columns.areas(row);
            frame.render_widget(marked(index, &field.label), label);
            match &field.content {
                Content::Choice { .. } => frame.render_widget(format!("‹ {} ›", field.content.text()), value),
                Content::Text { input, placeholder } => {
                    if input.value().is_empty() {
                        frame.render_widget(
                            Line::styled(cut(placeholder, value.width.into()), theme.dim),
                            value,
                        );
                    }
                    draw_input(frame, value, input, self.is_typing && index == selected);
                }
            }
            self.drawn.push((row, index));
        }
        let below = count - self.first - in_view;
        if let Some(row) = rows.next()
            && below > 0
        {
            frame.render_widget(Line::styled(format!("  ↓ {below} more"), theme.dim), row);
        }
        if let Some(row) = rows.next() {
            frame.render_widget(marked(count, &format!("[ {} ]", self.button)), row);
            self.drawn.push((row, count));
        }
    }
}
