//! What has changed since a page last asked. A tab is drawn once, and a reply packed once, for all who are watching.

use std::collections::HashMap;
use std::io::Write;
use std::time::{Duration, Instant};

use axum::body::Bytes;
use flate2::Compression;
use flate2::write::GzEncoder;
use serde::Serialize;

use super::agents;
use crate::metrics::ShopRow;
use crate::metrics::excerpt::Line;
use crate::report::page::stamp;
use crate::report::viewer::{ClassPage, Featured, Lines, Shop, ShopRole, Tab, TabButton, Update};
use crate::server::app::App;
use crate::server::clock::now;
use crate::server::live_market::State;

/// How long what was drawn is good for while the market moves. Pages ask this often.
const FRESH: Duration = Duration::from_secs(2);
/// The replies kept for one drawing. Pages that ask for the same share one.
const MOST_REPLIES: usize = 64;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Asked {
    /// Any that is unknown, or not for this reader, means the live round's.
    pub tab: String,
    /// The drawing of that tab that the page has, and the last entry that it has.
    pub drawn: u64,
    pub after: u64,
    pub is_instructor: bool,
    pub takes_gzip: bool,
}

#[derive(Serialize)]
struct Reply {
    drawn: u64,
    after: u64,
    round: usize,
    instructor: bool,
    #[serde(flatten)]
    update: Update,
}

/// How the market stood when the current drawings were begun.
#[derive(Clone, Copy, Default, PartialEq)]
struct Standing {
    entries: u64,
    round: usize,
    removed: usize,
}

#[derive(Default)]
struct Panel {
    /// The drawing that it is up to.
    drawn: u64,
    /// Each with the drawing in which it last changed.
    parts: Vec<(u64, String)>,
    shops: (u64, Vec<Shop>),
}

#[derive(Default)]
pub struct Updates {
    /// A drawing goes by its time, so that the numbers rise over a restart too.
    drawing: u64,
    begun: Option<Instant>,
    standing: Standing,
    featured: Featured,
    panels: HashMap<(String, bool), Panel>,
    replies: HashMap<Asked, Bytes>,
}

fn tabs(app: &App, is_instructor: bool) -> Vec<Tab> {
    let mut tabs = Vec::from_iter((0..app.live.scenario.rounds.len()).map(Tab::Round));
    tabs.extend([Tab::Across, Tab::Shops]);
    tabs.extend(is_instructor.then_some(Tab::Suspects));
    tabs
}

/// By row of the tally.
fn roles(app: &App, state: &State) -> Vec<ShopRole> {
    let role = |shop: &ShopRow| match state.records.members.get(&shop.name) {
        Some(member) if shop.is_registered => ShopRole::of(&app.live.scenario.shops[member.group], *member, app.lang),
        _ => ShopRole::outside(app.lang),
    };
    state.records.digest.tally.shops.iter().map(role).collect()
}

impl Updates {
    pub fn answer(&mut self, app: &App, mut asked: Asked) -> Bytes {
        self.begin_drawing_if_due(app);
        let is_agents = asked.is_instructor && asked.tab == agents::TAB;
        let tab = tabs(app, asked.is_instructor).into_iter().find(|tab| tab.id() == asked.tab);
        let tab = if tab.is_none() && !is_agents {
            asked.tab = Tab::Round(self.standing.round).id();
            asked.drawn = 0;
            Some(Tab::Round(self.standing.round))
        } else {
            tab
        };
        if let Some(reply) = self.replies.get(&asked) {
            return reply.clone();
        }
        self.draw(app, tab, &asked);
        let reply = self.pack(app, &asked);
        if self.replies.len() < MOST_REPLIES {
            self.replies.insert(asked, reply.clone());
        }
        reply
    }

    /// What the instructor does shows at once.
    fn begin_drawing_if_due(&mut self, app: &App) {
        let State { market, records, .. } = &*app.live.read();
        let standing = Standing { entries: market.entries(), round: market.round(), removed: records.removed().len() };
        let only_traded = Standing { entries: self.standing.entries, ..standing } == self.standing;
        let is_fresh = |begun: Instant| standing == self.standing || (only_traded && begun.elapsed() < FRESH);
        if !self.begun.is_some_and(is_fresh) {
            self.drawing = now().0.max(self.drawing + 1);
            self.begun = Some(Instant::now());
            self.standing = standing;
            self.featured.follow(&records.digest.tally);
            self.replies.clear();
        }
    }

    /// With no `tab`, it is the list of agents.
    fn draw(&mut self, app: &App, tab: Option<Tab>, asked: &Asked) {
        let panel = self.panels.entry((asked.tab.clone(), asked.is_instructor)).or_default();
        if std::mem::replace(&mut panel.drawn, self.drawing) == self.drawing {
            return;
        }
        // The charts are drawn from copies, so that trade does not wait for them.
        let state = app.live.read();
        let tally = state.records.digest.tally.clone();
        let moments = state.records.digest.moments.clone();
        let roles = if asked.is_instructor { roles(app, &state) } else { Vec::new() };
        let suspects = (tab == Some(Tab::Suspects)).then(|| state.records.evidence.suspects());
        let agents = tab.is_none().then(|| agents::panel(&state, app.lang));
        drop(state);

        let stamp = stamp(&app.live.scenario.name);
        let public = ClassPage::new(&tally, &moments, app.lang, &stamp);
        let page =
            ClassPage { featured: self.featured.clone(), roles: &roles, suspects: suspects.as_deref(), ..public };
        let parts = tab.map_or_else(|| Vec::from_iter(agents), |tab| page.parts(tab));
        panel.parts.resize(parts.len(), Default::default());
        for (kept, part) in panel.parts.iter_mut().zip(parts) {
            if kept.0 == 0 || kept.1 != part.0 {
                *kept = (self.drawing, part.0);
            }
        }
        let shops = page.shops();
        if panel.shops.0 == 0 || panel.shops.1 != shops {
            panel.shops = (self.drawing, shops);
        }
    }

    fn pack(&self, app: &App, asked: &Asked) -> Bytes {
        let lang = app.lang;
        let panel = &self.panels[&(asked.tab.clone(), asked.is_instructor)];
        let parts = panel.parts.iter().map(|(changed, part)| (*changed > asked.drawn).then(|| part.clone()));
        let mut tabs = Vec::from_iter(tabs(app, asked.is_instructor).into_iter().filter_map(|tab| tab.button(lang)));
        tabs.extend(asked.is_instructor.then(|| TabButton { id: agents::TAB.into(), label: agents::heading(lang) }));

        let after = self.standing.entries;
        let state = app.live.read();
        let excerpt = &state.records.digest.excerpt;
        let lines = excerpt.after(asked.after).into_iter().take_while(|line| line.entry <= after);
        let lines: Vec<Line> = lines.cloned().collect();
        let left_out = excerpt.left_out;
        drop(state);

        let reply = Reply {
            update: Update {
                tabs,
                shops: (panel.shops.0 > asked.drawn).then(|| panel.shops.1.clone()),
                panels: vec![(asked.tab.clone(), parts.collect())],
                lines: (!lines.is_empty()).then(|| Lines::new(&lines, left_out, lang)),
            },
            round: self.standing.round,
            instructor: asked.is_instructor,
            drawn: self.drawing,
            after,
        };
        let json = serde_json::to_vec(&reply).expect("plain data");
        if !asked.takes_gzip {
            return json.into();
        }
        let mut packer = GzEncoder::new(Vec::new(), Compression::new(2));
        packer.write_all(&json).and_then(|()| packer.finish()).expect("in memory").into()
    }
}
