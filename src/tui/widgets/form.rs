//! A form of text fields and choices, with one button below them.

use std::fmt::Display;
use std::str::FromStr;

use anyhow::{Result, anyhow};
use crossterm::event::{Event, KeyCode, KeyEvent};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Position, Rect};
use ratatui::text::Line;
use ratatui::widgets::Paragraph;
use tui_input::Input;
use tui_input::backend::crossterm::EventHandler;

use crate::tui::Theme;
use crate::tui::screens::Hint;

pub fn draw_input(frame: &mut Frame, area: Rect, input: &Input, has_cursor: bool) {
    let scroll = input.visual_scroll(usize::from(area.width.saturating_sub(1)));
    frame.render_widget(Paragraph::new(input.value()).scroll((0, scroll as u16)), area);
    if has_cursor {
        frame.set_cursor_position((area.x + input.visual_cursor().saturating_sub(scroll) as u16, area.y));
    }
}

pub struct Field {
    label: &'static str,
    value: Value,
}

enum Value {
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

impl Field {
    pub fn text(label: &'static str, placeholder: &str) -> Self {
        Self { label, value: Value::Text { input: Input::default(), placeholder: placeholder.to_owned() } }
    }

    pub fn choice(label: &'static str, choices: &[&str]) -> Self {
        Self {
            label,
            value: Value::Choice {
                choices: choices.iter().map(|&choice| choice.to_owned()).collect(),
                chosen: 0,
            },
        }
    }
}

pub struct Form {
    fields: Vec<Field>,
    button: &'static str,
    /// One past the last field is the button.
    selected: usize,
    is_typing: bool,
    area: Rect,
}

impl Form {
    pub fn new(fields: Vec<Field>, button: &'static str) -> Self {
        Self { fields, button, selected: 0, is_typing: false, area: Rect::ZERO }
    }

    pub fn is_typing(&self) -> bool {
        self.is_typing
    }

    pub fn height(&self) -> u16 {
        self.fields.len() as u16 + 2
    }

    pub fn text(&self, label: &str) -> &str {
        match self.fields.iter().find(|field| field.label == label).map(|field| &field.value) {
            Some(Value::Text { input, .. }) => input.value().trim(),
            Some(Value::Choice { choices, chosen }) => choices.get(*chosen).map_or("", String::as_str),
            None => "",
        }
    }

    /// `None` for an empty field.
    pub fn parsed<T: FromStr<Err: Display>>(&self, label: &str) -> Result<Option<T>> {
        let text = Some(self.text(label)).filter(|text| !text.is_empty());
        text.map(|text| text.parse().map_err(|error| anyhow!("{label}: {error}"))).transpose()
    }

    fn value_mut(&mut self, label: &str) -> Option<&mut Value> {
        self.fields.iter_mut().find(|field| field.label == label).map(|field| &mut field.value)
    }

    /// The label of the field that the keys go to.
    pub fn selected(&self) -> Option<&'static str> {
        self.fields.get(self.selected).map(|field| field.label)
    }

    /// A choice that the field does not have changes nothing.
    pub fn set(&mut self, label: &str, text: &str) {
        match self.value_mut(label) {
            Some(Value::Text { input, .. }) => *input = Input::new(text.to_owned()),
            Some(Value::Choice { choices, chosen }) => {
                *chosen = choices.iter().position(|choice| choice == text).unwrap_or(*chosen)
            }
            None => {}
        }
    }

    /// Keeps the current choice if it can.
    pub fn set_choices(&mut self, label: &'static str, choices: &[&str]) {
        let current = self.text(label).to_owned();
        self.value_mut(label).into_iter().for_each(|value| *value = Field::choice(label, choices).value);
        self.set(label, &current);
    }

    /// Acts as enter on the row that was clicked.
    pub fn click(&mut self, at: Position) -> bool {
        let row = self
            .area
            .contains(at)
            .then(|| usize::from(at.y - self.area.y))
            .filter(|&row| row != self.fields.len());
        row.is_some_and(|row| {
            (self.selected, self.is_typing) = (row.min(self.fields.len()), false);
            self.press(KeyCode::Enter.into())
        })
    }

    pub fn set_placeholder(&mut self, label: &str, text: String) {
        if let Some(Value::Text { placeholder, .. }) = self.value_mut(label) {
            *placeholder = text;
        }
    }

    /// Returns whether the form was submitted.
    pub fn press(&mut self, key: KeyEvent) -> bool {
        let (last, is_typing) = (self.fields.len(), self.is_typing);
        match (self.fields.get_mut(self.selected).map(|field| &mut field.value), key.code) {
            (_, KeyCode::Esc) => self.is_typing = false,
            (_, KeyCode::Up | KeyCode::BackTab) => {
                (self.selected, self.is_typing) = ((self.selected + last) % (last + 1), false)
            }
            (_, KeyCode::Down | KeyCode::Tab) => {
                (self.selected, self.is_typing) = ((self.selected + 1) % (last + 1), false)
            }
            (_, KeyCode::Enter) if is_typing => (self.selected, self.is_typing) = (self.selected + 1, false),
            (Some(Value::Text { input, .. }), _) if is_typing => drop(input.handle_event(&Event::Key(key))),
            (Some(Value::Text { .. }), KeyCode::Enter) => self.is_typing = true,
            (
                Some(Value::Choice { choices, chosen }),
                KeyCode::Left | KeyCode::Right | KeyCode::Enter | KeyCode::Char(' '),
            ) => {
                let count = choices.len().max(1);
                *chosen = (*chosen + if key.code == KeyCode::Left { count - 1 } else { 1 }) % count;
            }
            (None, KeyCode::Enter) | (_, KeyCode::Char('s')) => return true,
            _ => {}
        }
        false
    }

    pub fn hints(&self) -> Vec<Hint> {
        match self.fields.get(self.selected).map(|field| &field.value) {
            _ if self.is_typing => vec![("enter", "next field"), ("esc", "stop typing")],
            Some(Value::Text { .. }) => vec![("↑↓", "field"), ("enter", "type"), ("s", "start")],
            Some(Value::Choice { .. }) => vec![("↑↓", "field"), ("←→", "change"), ("s", "start")],
            None => vec![("↑↓", "field"), ("enter", "start")],
        }
    }

    pub fn draw(&mut self, frame: &mut Frame, area: Rect, theme: Theme) {
        self.area = Rect { height: area.height.min(self.height()), ..area };
        let label_width = self.fields.iter().map(|field| field.label.len() as u16).max().unwrap_or(0) + 4;
        let columns = Layout::horizontal([Constraint::Length(label_width), Constraint::Fill(1)]);
        let marked = |index: usize, text: &str| match index == self.selected {
            true => Line::styled(format!("▸ {text}"), theme.accent.bold()),
            false => Line::styled(format!("  {text}"), theme.dim),
        };
        let mut rows = area.rows();
        for ((index, field), row) in self.fields.iter().enumerate().zip(&mut rows) {
            let [label, value] = columns.areas(row);
            frame.render_widget(marked(index, field.label), label);
            let is_edited = self.is_typing && index == self.selected;
            match &field.value {
                Value::Choice { .. } => frame.render_widget(format!("‹ {} ›", self.text(field.label)), value),
                Value::Text { input, placeholder } => {
                    frame.render_widget(
                        Line::styled(if input.value().is_empty() { placeholder } else { "" }, theme.dim),
                        value,
                    );
                    draw_input(frame, value, input, is_edited);
                }
            }
        }
        rows.nth(1).into_iter().for_each(|row| {
            frame.render_widget(marked(self.fields.len(), &format!("[ {} ]", self.button)), row)
        });
    }
}
