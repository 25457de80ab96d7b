//! The blocks that a panel is made of: cards, tiles and tables.

use yew::prelude::*;

const MAX_TABLE_ROWS: usize = 1000;

/// A box with a title, and beside that a dim note, which may be empty.
pub(crate) fn card(title: &'static str, note: impl Into<AttrValue>, content: Html) -> Html {
    html! {
        <section class="card" tabindex="-1">
            <header><h2>{title}</h2><span class="dim">{note.into()}</span></header>
            {content}
        </section>
    }
}

/// A headline figure under its name.
pub(crate) struct Tile {
    name: &'static str,
    figure: String,
    is_bad: bool,
    onclick: Option<Callback<MouseEvent>>,
}

impl Tile {
    pub(crate) fn new(name: &'static str, figure: String) -> Self {
        Self {
            name,
            figure,
            is_bad: false,
            onclick: None,
        }
    }

    /// Gives the figure the colour of a failure, if the condition holds.
    pub(crate) fn bad_if(self, is_bad: bool) -> Self {
        Self { is_bad, ..self }
    }

    /// Makes the figure a button.
    pub(crate) fn on_click(self, onclick: Callback<MouseEvent>) -> Self {
        Self {
            onclick: Some(onclick),
            ..self
        }
    }

    fn draw(self) -> Html {
        let figure = match self.onclick {
            Some(onclick) => {
                html! { <button title="List them in the table" {onclick}>{self.figure}</button> }
            }
            None if self.figure.is_empty() => html! { <span class="dim">{"unknown"}</span> },
            None => self.figure.into(),
        };
        html! {
            <div>
                <dt>{self.name}</dt>
                <dd class={classes!(self.is_bad.then_some("bad"))}>{figure}</dd>
            </div>
        }
    }
}

/// A row of tiles.
pub(crate) fn tiles<const N: usize>(tiles: [Tile; N]) -> Html {
    html! { <dl class="tiles">{Html::from_iter(tiles.map(Tile::draw))}</dl> }
}

/// A table of the first [`MAX_TABLE_ROWS`] rows, each a `tr`. It says so if there are more.
pub(crate) fn table(headings: &[&'static str], mut rows: impl Iterator<Item = Html>) -> Html {
    // Not generic, so that the wasm has this markup only once.
    fn draw(headings: &[&'static str], rows: &mut dyn Iterator<Item = Html>) -> Html {
        let listed_rows: Html = rows.take(MAX_TABLE_ROWS).collect();
        let has_more = rows.next().is_some();
        html! {
            <div class="wide" tabindex="0">
                <table>
                    <thead>
                        <tr>for &heading in headings { <th scope="col">{heading}</th> }</tr>
                    </thead>
                    <tbody>{listed_rows}</tbody>
                </table>
                if has_more {
                    <p class="empty">{format!("Only the first {MAX_TABLE_ROWS} are listed.")}</p>
                }
            </div>
        }
    }
    draw(headings, &mut rows)
}
