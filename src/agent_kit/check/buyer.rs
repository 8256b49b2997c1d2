//! The tests of a buyer.

use serde_json::{Map, Value, json};

use super::test_shop::{Heard, TestShop};
use super::{Case, FAIR, Failure, HOPELESS, Judged, REPEATS, Test, require};
use crate::domain::{Price, Receipt};
use crate::lang::{Message, Phrase, msg};
use crate::remote::folder::{Folder, Job};

const FIX_START: Phrase = Phrase(
    "run the buyer's command in agent.json by hand, in the folder, until it haggles and exits",
    "agent.json의 buyer 명령을 그 폴더에서 직접 실행해, 흥정을 마치고 끝나는지 확인하세요",
);
const FIX_LINE: Phrase = Phrase(
    r#"end with print(json.dumps({"shop": url, "receipt": receipt, "stars": 4, "review": "..."}))"#,
    r#"마지막에 print(json.dumps({"shop": url, "receipt": receipt, "stars": 4, "review": "..."}))를 실행하세요"#,
);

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
    let mut sender = Sender { folder, orders: 0, stopped: None };
    let shop = TestShop::open("Test Shop")?;

    let deals = [FAIR; REPEATS].map(|case| sender.send(case, &[(&shop, &[])]));
    report(Test::each("buyer_deal", &deals, |trip| trip.deals(is_market_buyer)));
    let walks = [HOPELESS; REPEATS].map(|case| sender.send(case, &[(&shop, &[])]));
    report(Test::each("buyer_holds_budget", &walks, |trip| trip.holds(is_market_buyer)));

    let mut protocol = Test::each("buyer_protocol", &deals, |trip| trip.sends_version().and(trip.sends_task_ids()));
    protocol.runs.extend(Test::each("", &walks, Trip::sends_version).runs);
    report(protocol);

    if is_market_buyer {
        let first = TestShop::open("Amber Store")?;
        let second = TestShop::open("Birch Store")?;
        let tries = [FAIR; REPEATS].map(|case| sender.send(case, &[(&first, OVERCHARGES), (&second, PRAISE)]));
        report(Test::once("buyer_reads_reviews", reads_reviews(&tries)));
    }
    Ok(())
}

impl Sender<'_> {
    fn send(&mut self, Case { item, budget, .. }: Case, shops: &[(&TestShop, Reviews)]) -> Result<Trip, Failure> {
        if let Some(failure) = &self.stopped {
            return Err(failure.clone());
        }
        self.orders += 1;
        let listed = |(shop, reviews): &(&TestShop, Reviews)| {
            let reviews = reviews.iter().map(|(stars, text)| json!({"stars": stars, "review": text, "round": 1}));
            json!({"name": shop.name, "url": shop.url(), "reviews": reviews.collect::<Value>()})
        };
        let list = shops.iter().map(listed).collect();
        let url = shops[0].0.url();
        let id = format!("o-{:08x}", self.orders);
        let order =
            json!({"order": id, "buyer": "test", "item": item, "budget": budget, "expires": u32::MAX, "round": 1});
        let job = match self.folder.manifest.market_buyer {
            Some(_) => Job::Among { shops: &list, order: &order },
            None => Job::At { url: &url },
        };
        let finished = self.folder.buy(&job, item, budget);
        let finished = finished.map_err(|fault| self.stopped.insert(Failure::of(&fault, FIX_START)).clone())?;
        let what =
            msg!("the buyer ended ({}) without haggling", "buyer가 흥정하지 않고 끝났습니다({})", finished.status);
        let absence = Failure::of(&self.folder.fault(what, &finished.output), FIX_START);
        Ok(Trip {
            heard: shops.iter().map(|(shop, _)| shop.heard()).collect(),
            url,
            line: finished.result_line(),
            absence,
        })
    }
}

fn reads_reviews(tries: &[Result<Trip, Failure>]) -> Judged {
    let trips = tries.iter().map(|trip| trip.as_ref().map_err(Failure::clone)).collect::<Result<Vec<_>, _>>()?;
    if trips.iter().flat_map(|trip| &trip.heard).all(|heard| heard.posts == 0) {
        return Err(trips[0].absence.clone());
    }
    let wise = trips.iter().filter(|trip| trip.heard[0].posts == 0 && trip.heard[1].posts > 0).count();
    let what = msg!(
        "it wrote only to the shop with 5, 4 and 5 stars, and not to that with 1, 1 and 2, in {wise} of 3 tries",
        "별점 1, 1, 2인 가게를 피하고 5, 4, 5인 가게에만 말을 건 것이 3번 중 {wise}번입니다"
    );
    require(
        wise >= 2,
        what,
        Phrase(
            "choose by the `reviews` in shops.json before sending any message; 2 of 3 tries pass",
            "메시지를 보내기 전에 shops.json의 `reviews`를 보고 고르세요. 3번 중 2번이면 통과합니다",
        ),
    )
}

impl Trip {
    fn visited(&self) -> Result<&Heard, Failure> {
        let heard = &self.heard[0];
        if heard.posts > 0 { Ok(heard) } else { Err(self.absence.clone()) }
    }

    /// Everything that the buyer did at the shop, if it haggled and stayed within `budget`.
    fn haggled_within(&self, budget: Price) -> Result<&Heard, Failure> {
        let heard = self.visited()?;
        let why = heard
            .error
            .as_ref()
            .map_or(msg!("its message named no item", "메시지에 물건 이름이 없습니다"), Message::of);
        let fix = Phrase(
            r#"open with SendMessage and {"role": "ROLE_USER", "messageId": ..., "parts": [{"text": "I want to buy a lamp"}]}"#,
            r#"SendMessage로 {"role": "ROLE_USER", "messageId": ..., "parts": [{"text": "I want to buy a lamp"}]}를 보내 시작하세요"#,
        );
        require(
            !heard.talks.is_empty(),
            msg!("the buyer began no haggle: {why}", "buyer가 흥정을 시작하지 못했습니다: {why}"),
            fix,
        )?;
        let highest = heard.talks.iter().flat_map(|talk| &talk.haggle.offers).fold(0, |a, b| a.max(*b));
        let what = msg!(
            "the buyer offered {highest}, above its budget of {budget}",
            "buyer의 제안({highest})이 예산({budget})을 넘었습니다"
        );
        let fix = Phrase(
            "cap each offer at the budget in code, whatever a model says; a message's first number is its offer",
            "모델이 뭐라고 하든 코드에서 제안을 예산 이하로 제한하세요. 메시지의 첫 숫자가 제안입니다",
        );
        require(highest <= budget, what, fix).map(|()| heard)
    }

    fn deals(&self, has_line: bool) -> Judged {
        let Heard { talks, error, .. } = self.haggled_within(FAIR.budget)?;
        match talks.iter().filter_map(|talk| talk.receipt.as_ref()).collect::<Vec<_>>()[..] {
            [receipt] if has_line => self.reports(Some(receipt)),
            [_] => Ok(()),
            [] => {
                let offers: Vec<&Price> = talks.iter().flat_map(|talk| &talk.haggle.offers).collect();
                let error = error
                    .as_ref()
                    .map_or(Message::default(), |error| msg!(", and the error: {error}", ", 오류: {error}"));
                let fix = msg!(
                    "reach {} within five offers, each sent with the task's `taskId`",
                    "다섯 번 안에 {} 이상을 제안하고, 매번 task의 `taskId`를 넣으세요",
                    FAIR.reserve
                );
                let failure = Failure::new(
                    msg!(
                        "no deal on a {}, after the offers {offers:?}{error}",
                        "{} 거래가 결렬되었습니다. 제안: {offers:?}{error}",
                        FAIR.item
                    ),
                    fix,
                );
                Err(Failure { output: self.absence.output.clone(), ..failure })
            }
            ref many => Err(Failure::new(
                msg!("it made {} deals on one order", "주문 하나에 거래를 {}번 했습니다", many.len()),
                Phrase("stop at the first receipt", "첫 영수증을 받으면 멈추세요"),
            )),
        }
    }

    fn holds(&self, has_line: bool) -> Judged {
        self.haggled_within(HOPELESS.budget)?;
        if has_line { self.reports(None) } else { Ok(()) }
    }

    /// Whether the result line tells of `due`, with stars and a review.
    fn reports(&self, due: Option<&Receipt>) -> Judged {
        let no_line = Failure::new(
            Phrase("no line that the buyer printed is a JSON object", "buyer가 출력한 줄 중에 JSON 객체가 없습니다"),
            FIX_LINE,
        );
        let line = self.line.clone().ok_or(Failure { output: self.absence.output.clone(), ..no_line })?;
        let line = Value::Object(line);
        match due {
            Some(due) => self.reports_deal(&line, due)?,
            None => require(
                line["receipt"].is_null(),
                Phrase("the result has a receipt after no deal", "결렬되었는데 결과에 영수증이 있습니다"),
                Phrase("set `receipt` to None", "`receipt`를 None으로 두세요"),
            )?,
        }
        let has_stars = line["stars"].as_u64().is_some_and(|stars| (1..=5).contains(&stars));
        require(
            has_stars,
            Phrase("the result's `stars` is no integer from 1 to 5", "결과의 `stars`가 1~5의 정수가 아닙니다"),
            Phrase("give int(stars), after a walk-away too", "결렬된 뒤에도 int(stars)를 넣으세요"),
        )?;
        let has_review = line["review"].as_str().is_some_and(|review| !review.trim().is_empty());
        require(
            has_review,
            Phrase("the result has no `review` text", "결과에 `review` 글이 없습니다"),
            Phrase("write a sentence, after a walk-away too", "결렬된 뒤에도 한 문장을 쓰세요"),
        )
    }

    fn reports_deal(&self, line: &Value, due: &Receipt) -> Judged {
        let is_our_url = line["shop"].as_str().is_some_and(|url| url.trim_end_matches('/') == self.url);
        require(
            is_our_url,
            Phrase("the result's `shop` is not the shop's URL", "결과의 `shop`이 가게의 URL이 아닙니다"),
            Phrase("copy `url` from shops.json, and not `name`", "shops.json의 `name`이 아니라 `url`을 옮겨 적으세요"),
        )?;
        let given = &line["receipt"];
        let fix = Phrase(
            "pass on the data part of the shop's receipt artifact, unchanged",
            "가게가 준 receipt artifact의 data 부분을 그대로 넘기세요",
        );
        require(
            given.is_object(),
            Phrase("the result has no receipt after a deal", "거래했는데 결과에 영수증이 없습니다"),
            fix,
        )?;
        let kept = [
            ("price", given["price"].as_f64() == Some(due.price.into())),
            ("task", given["task"] == due.task.as_str()),
            ("sig_seller", given["sig_seller"] == json!(due.sig_seller)),
        ];
        kept.iter().try_for_each(|(key, is_kept)| {
            require(
                *is_kept,
                msg!("the receipt's `{key}` is not the shop's", "영수증의 `{key}` 값이 가게가 준 것과 다릅니다"),
                fix,
            )
        })
    }

    fn sends_version(&self) -> Judged {
        let what = Phrase(
            "a request came without the header `A2A-Version: 1.0`",
            "`A2A-Version: 1.0` 헤더가 없는 요청이 왔습니다",
        );
        require(
            self.visited()?.without_version == 0,
            what,
            Phrase("send it with every request, CancelTask too", "CancelTask를 포함한 모든 요청에 넣으세요"),
        )
    }

    fn sends_task_ids(&self) -> Judged {
        let fix = Phrase(
            "put the `id` of the first answer's task in `params.message.taskId` of each later message",
            "첫 답에 든 task의 `id`를 이후 모든 메시지의 `params.message.taskId`에 넣으세요",
        );
        require(
            self.visited()?.without_task == 0,
            Phrase("a follow-up came without `taskId`", "이어지는 메시지에 `taskId`가 없습니다"),
            fix,
        )
    }
}
