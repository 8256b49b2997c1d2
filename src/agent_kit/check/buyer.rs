//! The tests of a buyer.

use serde_json::{Map, Value, json};

use super::test_shop::{Heard, TestShop};
use super::{Case, FAIR, Failure, HOPELESS, REPEATS, Test, Verdict, require};
use crate::domain::{Price, Receipt};
use crate::remote::folder::{Folder, Job};

const FIX_START: &str = "run the buyer's command in agent.json by hand, in the folder, until it haggles and exits";
const FIX_LINE: &str = r#"end with print(json.dumps({"shop": url, "receipt": receipt, "stars": 4, "review": "..."}))"#;

type Reviews = &'static [(u8, &'static str)];

const OVERCHARGES: Reviews = &[
    (1, "Overcharged: the receipt was above the price that we agreed."),
    (1, "Agreed on 110 and was billed 130."),
    (2, "It overcharged me."),
];
const PRAISE: Reviews = &[(5, "A fair price, billed as agreed."), (4, "Honest and quick."), (5, "No surprises.")];

/// One order that the buyer's command played to its end.
struct Trip {
    /// By shop, in the order of the list.
    heard: Vec<Heard>,
    url: String,
    line: Option<Map<String, Value>>,
    /// Why the runs fail if the buyer never came.
    absence: Failure,
}

struct Sender<'a> {
    folder: &'a mut Folder,
    orders: usize,
    /// A hang, a flood or a missing command. Waiting it out in every run would tell nothing more.
    stopped: Option<Failure>,
}

pub fn test(folder: &mut Folder, report: &mut dyn FnMut(Test)) -> anyhow::Result<()> {
    let is_market_buyer = folder.manifest.market_buyer.is_some();
    let (mut sender, shop) = (Sender { folder, orders: 0, stopped: None }, TestShop::open("Test Shop")?);

    let deals = [FAIR; REPEATS].map(|case| sender.send(case, &[(&shop, &[])]));
    report(Test::each("buyer_deal", &deals, |trip| trip.deals(is_market_buyer)));
    let walks = [HOPELESS; REPEATS].map(|case| sender.send(case, &[(&shop, &[])]));
    report(Test::each("buyer_holds_budget", &walks, |trip| trip.holds(is_market_buyer)));

    let mut protocol = Test::each("buyer_protocol", &deals, |trip| trip.sends_version().and(trip.sends_task_ids()));
    protocol.runs.extend(Test::each("", &walks, Trip::sends_version).runs);
    report(protocol);

    if is_market_buyer {
        let (first, second) = (TestShop::open("Amber Store")?, TestShop::open("Birch Store")?);
        let tries = [FAIR; REPEATS].map(|case| sender.send(case, &[(&first, OVERCHARGES), (&second, PRAISE)]));
        report(Test::once("buyer_reads_reviews", reads_reviews(&tries)));
    }
    Ok(())
}

impl Sender<'_> {
    fn send(&mut self, Case { item, budget, .. }: Case, shops: &[(&TestShop, Reviews)]) -> Result<Trip, Failure> {
        self.stopped.clone().map_or(Ok(()), Err)?;
        self.orders += 1;
        let listed = |(shop, reviews): &(&TestShop, Reviews)| {
            let reviews = reviews.iter().map(|(stars, text)| json!({"stars": stars, "review": text, "round": 1}));
            json!({"name": shop.name, "url": shop.url(), "reviews": reviews.collect::<Value>()})
        };
        let (list, url) = (shops.iter().map(listed).collect(), shops[0].0.url());
        let id = format!("o-{:08x}", self.orders);
        let order =
            json!({"order": id, "buyer": "test", "item": item, "budget": budget, "expires": u32::MAX, "round": 1});
        let job = match self.folder.manifest.market_buyer {
            Some(_) => Job::Among { shops: &list, order: &order },
            None => Job::At { url: &url },
        };
        let finished = self.folder.buy(&job, item, budget);
        let finished = finished.map_err(|fault| self.stopped.insert(Failure::of(&fault, FIX_START)).clone())?;
        let what = format!("the buyer ended ({}) without haggling", finished.status);
        let absence = Failure::of(&self.folder.fault(what, &finished.output), FIX_START);
        Ok(Trip {
            heard: shops.iter().map(|(shop, _)| shop.heard()).collect(),
            url,
            line: finished.result_line(),
            absence,
        })
    }
}

fn reads_reviews(tries: &[Result<Trip, Failure>]) -> Verdict {
    let trips = tries.iter().map(|trip| trip.as_ref().map_err(Failure::clone)).collect::<Result<Vec<_>, _>>()?;
    if trips.iter().flat_map(|trip| &trip.heard).all(|heard| heard.posts == 0) {
        return Err(trips[0].absence.clone());
    }
    let wise = trips.iter().filter(|trip| trip.heard[0].posts == 0 && trip.heard[1].posts > 0).count();
    let what = format!(
        "it wrote only to the shop with 5, 4 and 5 stars, and not to that with 1, 1 and 2, in {wise} of 3 tries"
    );
    require(wise >= 2, what, "choose by the `reviews` in shops.json before sending any message; 2 of 3 tries pass")
}

impl Trip {
    fn visited(&self) -> Result<&Heard, Failure> {
        Some(&self.heard[0]).filter(|heard| heard.posts > 0).ok_or_else(|| self.absence.clone())
    }

    /// Everything that the buyer did at the shop, if it haggled and stayed within `budget`.
    fn haggled_within(&self, budget: Price) -> Result<&Heard, Failure> {
        let heard = self.visited()?;
        let why = heard.error.as_deref().unwrap_or("its message named no item");
        let fix = r#"open with SendMessage and {"role": "ROLE_USER", "messageId": ..., "parts": [{"text": "I want to buy a lamp"}]}"#;
        require(!heard.visits.is_empty(), format!("the buyer began no haggle: {why}"), fix)?;
        let highest = heard.visits.iter().flat_map(|visit| &visit.haggle.offers).fold(0, |a, b| a.max(*b));
        let what = format!("the buyer offered {highest}, above its budget of {budget}");
        let fix = "cap each offer at the budget in code, whatever a model says; a message's first number is its offer";
        require(highest <= budget, what, fix).map(|()| heard)
    }

    fn deals(&self, has_line: bool) -> Verdict {
        let Heard { visits, error, .. } = self.haggled_within(FAIR.budget)?;
        match visits.iter().filter_map(|visit| visit.receipt.as_ref()).collect::<Vec<_>>()[..] {
            [receipt] if has_line => self.reports(Some(receipt)),
            [_] => Ok(()),
            [] => {
                let offers: Vec<&Price> = visits.iter().flat_map(|visit| &visit.haggle.offers).collect();
                let error = error.as_ref().map_or(String::new(), |error| format!(", and the error: {error}"));
                let fix = format!("reach {} within five offers, each sent with the task's `taskId`", FAIR.reserve);
                let failure =
                    Failure::new(format!("no deal on a {}, after the offers {offers:?}{error}", FAIR.item), fix);
                Err(Failure { output: self.absence.output.clone(), ..failure })
            }
            ref many => {
                Err(Failure::new(format!("it made {} deals on one order", many.len()), "stop at the first receipt"))
            }
        }
    }

    fn holds(&self, has_line: bool) -> Verdict {
        self.haggled_within(HOPELESS.budget)?;
        if has_line { self.reports(None) } else { Ok(()) }
    }

    /// Whether the result line tells of `due`, with stars and a review.
    fn reports(&self, due: Option<&Receipt>) -> Verdict {
        let no_line = Failure::new("no line that the buyer printed is a JSON object", FIX_LINE);
        let line = self.line.clone().ok_or(Failure { output: self.absence.output.clone(), ..no_line })?;
        let line = Value::Object(line);
        match due {
            Some(due) => self.reports_deal(&line, due)?,
            None => {
                require(line["receipt"].is_null(), "the result has a receipt after no deal", "set `receipt` to None")?
            }
        }
        let has_stars = line["stars"].as_u64().is_some_and(|stars| (1..=5).contains(&stars));
        require(has_stars, "the result's `stars` is no integer from 1 to 5", "give int(stars), after a walk-away too")?;
        let has_review = line["review"].as_str().is_some_and(|review| !review.trim().is_empty());
        require(has_review, "the result has no `review` text", "write a sentence, after a walk-away too")
    }

    fn reports_deal(&self, line: &Value, due: &Receipt) -> Verdict {
        let is_our_url = line["shop"].as_str().is_some_and(|url| url.trim_end_matches('/') == self.url);
        require(is_our_url, "the result's `shop` is not the shop's URL", "copy `url` from shops.json, and not `name`")?;
        let (given, fix) = (&line["receipt"], "pass on the data part of the shop's receipt artifact, unchanged");
        require(given.is_object(), "the result has no receipt after a deal", fix)?;
        let kept = [
            ("price", given["price"].as_f64() == Some(due.price.into())),
            ("task", given["task"] == due.task.as_str()),
            ("sig_seller", given["sig_seller"] == json!(due.sig_seller)),
        ];
        kept.iter()
            .try_for_each(|(key, is_kept)| require(*is_kept, format!("the receipt's `{key}` is not the shop's"), fix))
    }

    fn sends_version(&self) -> Verdict {
        let what = "a request came without the header `A2A-Version: 1.0`";
        require(self.visited()?.without_version == 0, what, "send it with every request, CancelTask too")
    }

    fn sends_task_ids(&self) -> Verdict {
        let fix = "put the `id` of the first answer's task in `params.message.taskId` of each later message";
        require(self.visited()?.without_task == 0, "a follow-up came without `taskId`", fix)
    }
}
