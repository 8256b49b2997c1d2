//! One order's story.
use serde_json::{Value, json};

use super::numbers::{count, decimal, or_none};
use super::signed_steps::Steps;
use super::tables::{Table, round_title};
use super::trace::Trace;
use crate::domain::{Order, ShopId, Text, printable};
use crate::engine::Ending;
use crate::lang::{Lang, tr};
use crate::market::{Check, Effect, Entry, Event, LISTED_REVIEWS, Market, Reputation, Rules, ShopRecord, Verdict};
use crate::model::Exchange;

/// A shop as the order's buyer saw it.
struct Seen {
    name: Text,
    reviews: usize,
    stars: Option<f64>,
    deals: u64,
}

/// The result that closed the order.
struct Closing {
    seq: u64,
    shop: Text,
    verdict: Verdict,
    effect: Effect,
}

pub struct Story {
    order: Order,
    rules: Rules,
    shops: Vec<Seen>,
    pub steps: Steps,
    result: Option<Closing>,
    /// A real class's ledger and a blind run have none.
    trace: Option<Trace>,
    /// What its agents asked their models.
    pub exchanges: Vec<Exchange>,
}

impl Story {
    /// Begins with the order's entry, which `market` has just applied.
    pub fn new(order: &Order, market: &Market) -> Self {
        Story {
            order: order.clone(),
            rules: *market.rules(),
            shops: shops_of(market),
            steps: Steps::default(),
            result: None,
            trace: None,
            exchanges: Vec::new(),
        }
    }

    /// Is shown each later entry, once `market` has applied it.
    pub fn note(&mut self, market: &Market, entry: &Entry, effect: Effect) {
        let seq = market.entries();
        self.steps.note(&self.order.id, seq, entry);
        if let Event::Result(verdict) = &entry.event
            && verdict.order.as_ref() == Some(&self.order.id)
            && effect.closed_budget().is_some()
        {
            let shop = effect.shop.map_or(&verdict.shop, |shop| &market.registry().shops()[shop.0].name);
            self.result = Some(Closing { seq, shop: shop.clone(), verdict: verdict.clone(), effect });
        }
    }

    pub fn add_trace(&mut self, trace: Trace) {
        if let Some(names) = trace.offered.as_ref().or(trace.listed.as_ref()) {
            self.shops.retain(|shop| names.contains(&shop.name));
        }
        self.trace = Some(trace);
    }

    pub fn json(&self) -> Value {
        let shops = self
            .shops
            .iter()
            .map(|shop| json!({"name": shop.name, "reviews": shop.reviews, "stars": shop.stars, "deals": shop.deals}));
        let result = self.result.as_ref().map(|Closing { seq, shop, verdict, effect }| {
            json!({"entry": seq, "shop": shop, "data": verdict, "counted": effect.counted, "review_accepted": effect.review_accepted})
        });
        json!({"order": self.order, "shops": shops.collect::<Vec<_>>(), "steps": self.steps.json(), "result": result, "trace": self.trace, "model": self.exchanges})
    }

    pub fn text(&self, lang: Lang) -> String {
        self.paragraphs(lang).join("\n\n")
    }

    pub fn paragraphs(&self, lang: Lang) -> Vec<String> {
        let Order { id, buyer, item, budget, round, .. } = &self.order;
        let title = round_title(lang, *round, &self.rules);
        let mut parts = vec![tr!(
            lang,
            "Order {id}, {title}: {buyer} wants a {item}, with a budget of {budget}.",
            "주문 {id}, {title}: {buyer}, 품목 {item}, 예산 {budget}."
        )];
        let shops = || tr!(lang, "Shops offered\n{}", "가게 목록\n{}", self.shop_table(lang).text());
        parts.extend((!self.shops.is_empty()).then(shops));
        parts.extend(self.steps.text(lang));
        let Some(Closing { seq, shop, verdict, effect }) = &self.result else {
            parts.push(tr!(lang, "The ledger has no result for it.", "원장에 이 주문의 결과가 없습니다."));
            return parts;
        };
        let reason = self.trace.as_ref().filter(|trace| !trace.reason.is_empty()).map_or(String::new(), |trace| {
            format!(
                " ({}{})",
                printable(&trace.reason),
                trace.score.map_or(String::new(), |score| format!(": {score}"))
            )
        });
        parts.extend((!shop.is_empty()).then(|| tr!(lang, "Choice: {shop}{reason}", "선택: {shop}{reason}")));
        parts.push(self.trace.as_ref().map_or_else(
            || {
                tr!(
                    lang,
                    "The offers are not on record: there is no trace.jsonl.",
                    "trace.jsonl이 없어 흥정 내용은 알 수 없습니다."
                )
            },
            |trace| haggle(trace, *budget, lang),
        ));
        parts.extend(self.exchanges.iter().map(|exchange| prompt_and_answer(exchange, lang)));
        parts.push(judgement(*seq, verdict, *effect, lang));
        parts
    }

    fn shop_table(&self, lang: Lang) -> Table {
        let rows = self.shops.iter().map(|shop| {
            let chosen = self.result.as_ref().is_some_and(|closing| closing.shop == shop.name);
            let stars = or_none(shop.stars, |stars| decimal(stars, 2));
            vec![
                format!("{} {}", if chosen { "→" } else { " " }, shop.name),
                shop.reviews.to_string(),
                stars,
                count(shop.deals),
            ]
        });
        Table::new(tr!(lang, "  Shop|Newest reviews|Their stars|Deals so far", "  가게|최근 후기|별점|누적 거래"), rows)
    }
}

fn shops_of(market: &Market) -> Vec<Seen> {
    let seen = |(index, shop): (usize, &ShopRecord)| {
        let record = market.reputation(ShopId(index));
        let newest =
            Reputation::from_list(record.since(record.posted.saturating_sub(LISTED_REVIEWS as u64)), record.posted);
        Seen { name: shop.name.clone(), reviews: newest.reviews.len(), stars: newest.mean_stars(), deals: record.deals }
    };
    market.registry().shops().iter().enumerate().map(seen).collect()
}

fn haggle(trace: &Trace, budget: u32, lang: Lang) -> String {
    let mut lines = vec![tr!(lang, "Haggle", "흥정")];
    for (turn, ask) in trace.asks.iter().enumerate() {
        lines.push(tr!(lang, "  shop asks    {ask}", "  가게 호가    {ask}"));
        lines.extend(trace.offers.get(turn).map(|offer| tr!(lang, "  buyer offers {offer}", "  구매자 제안  {offer}")));
    }
    let Trace { reserve, surplus, .. } = trace;
    let [agreed, billed] = [trace.agreed, trace.billed].map(|price| or_none(price, |price| price.to_string()));
    let quality = or_none(trace.quality, |quality| decimal(quality, 2));
    lines.push(match trace.ending {
        Ending::Deal => tr!(
            lang,
            "Agreed {agreed}, billed {billed}, quality {quality}. The buyer's surplus is {surplus}.",
            "합의 {agreed}, 청구 {billed}, 품질 {quality}. 구매자의 잉여는 {surplus}."
        ),
        Ending::Unpaid => tr!(
            lang,
            "Agreed {agreed}, billed {billed}. The buyer did not pay, and handed the receipt in.",
            "합의 {agreed}, 청구 {billed}. 구매자는 값을 치르지 않고 영수증만 냈습니다."
        ),
        Ending::Refused => tr!(
            lang,
            "Agreed {agreed}, billed {billed}. The buyer refused the receipt.",
            "합의 {agreed}, 청구 {billed}. 구매자가 영수증을 거절했습니다."
        ),
        Ending::Hopeless => tr!(
            lang,
            "No deal: the budget of {budget} is under the shop's reserve of {reserve}.",
            "결렬: 예산({budget})이 가게의 하한가({reserve})보다 낮습니다."
        ),
        Ending::Blocked => tr!(lang, "No haggle: the purchase was refused.", "흥정 없음: 구매가 거절되었습니다."),
        Ending::MissedByOne => tr!(lang, "No deal: they missed by one.", "결렬: 1 차이로 깨졌습니다."),
        Ending::OfferLimit => tr!(
            lang,
            "No deal: the shop was still conceding when it reached its limit of offers.",
            "결렬: 가게가 값을 내리던 중에 제안 횟수 한도에 닿았습니다."
        ),
        Ending::StubbornBuyer => tr!(
            lang,
            "No deal: the last ask was within the budget, and the buyer did not take it.",
            "결렬: 마지막 호가가 예산 안이었지만 구매자가 받지 않았습니다."
        ),
        Ending::StubbornShop => tr!(
            lang,
            "No deal: the asks stayed above the budget, though the reserve is {reserve}.",
            "결렬: 하한가는 {reserve}인데 호가가 예산 위에 머물렀습니다."
        ),
        other => tr!(lang, "No deal: {}.", "결렬: {}.", json!(other).as_str().unwrap_or_default()),
    });
    lines.join("\n")
}

fn prompt_and_answer(Exchange { agent, prompt, answer, unusable, .. }: &Exchange, lang: Lang) -> String {
    let indented = |text: &str| text.lines().map(|line| format!("\n  | {}", printable(line))).collect::<String>();
    let answer = match (answer, unusable) {
        (None, _) => tr!(lang, "The stand-in did not understand it.", "대역이 알아듣지 못했습니다."),
        (Some(text), None) => tr!(lang, "The answer:{}", "답:{}", indented(text)),
        (Some(text), Some(why)) => tr!(lang, "Not used, as {}:{}", "쓰지 못한 답. {}:{}", why.label(), indented(text)),
    };
    tr!(lang, "{agent} asked its model:{}\n{answer}", "{agent}의 프롬프트:{}\n{answer}", indented(prompt))
}

fn judgement(seq: u64, verdict: &Verdict, effect: Effect, lang: Lang) -> String {
    let mut lines = vec![match &verdict.receipt {
        None => tr!(
            lang,
            "Ledger entry {seq}: no receipt, so no checks.",
            "원장 {seq}번: 영수증이 없어 확인할 것이 없습니다."
        ),
        Some(receipt) => tr!(
            lang,
            "Ledger entry {seq}: a receipt for a {} at {}",
            "원장 {seq}번: 영수증, 품목 {}, 가격 {}",
            printable(&receipt.item),
            receipt.price
        ),
    }];
    for (name, passed) in verdict.checks.iter() {
        let meaning = name.parse::<Check>().map(|check| format!(": {}", lang.show(check.meaning(passed))));
        lines.push(format!(
            "  {} {}{}",
            if passed { "pass" } else { "FAIL" },
            printable(name),
            meaning.unwrap_or_default()
        ));
    }
    let yes = |holds: bool| if holds { tr!(lang, "yes", "예") } else { tr!(lang, "no", "아니요") };
    lines.push(tr!(
        lang,
        "Verified: {}. Counted: {}.",
        "검증: {}. 거래로 인정: {}.",
        yes(verdict.verified),
        yes(effect.counted)
    ));
    lines.push(match verdict.stars {
        Some(stars) => tr!(
            lang,
            "Review: {stars} of 5 stars, \"{}\" Shown: {}.",
            "후기: 별 {stars}개, \"{}\" 게시: {}.",
            printable(&verdict.review),
            yes(effect.review_accepted)
        ),
        None => tr!(lang, "No review.", "후기 없음."),
    });
    lines.join("\n")
}
