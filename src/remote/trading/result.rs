//! What a folder's buyer says of its order, read as the kit reads it.

use serde_json::Value;

use super::market_api::local_url;
use super::talks::Talks;
use crate::domain::{Receipt, ShopId};
use crate::engine::TripResult;
use crate::haggle::{Fault, Listing, Played};
use crate::lang::{Message, Phrase, msg};
use crate::market::api::{handed_in_stars, review_text};
use crate::remote::folder::{Finished, Folder};

fn last_receipt(talks: &Talks) -> Option<Receipt> {
    talks.values().rev().find_map(|talk| talk.receipt.clone())
}

fn crashed(run: &Finished, folder: &Folder) -> Box<Fault> {
    folder.fault(msg!("its buyer crashed ({})", "buyer가 비정상 종료했습니다({})", run.status), &run.output)
}

/// After `buyer.cmd`, which need not print anything, and may end with a failing status when there is no deal.
pub fn from_traffic(run: &Finished, folder: &Folder, shop: ShopId, talks: &Talks) -> Played<TripResult> {
    if !run.status.success() && (talks.is_empty() || run.output.contains("Traceback")) {
        return Err(crashed(run, folder));
    }
    if talks.is_empty() {
        folder.note(Phrase(
            "on some orders its `buyer.cmd` never spoke to the shop, which counts as no deal",
            "일부 주문에서 `buyer.cmd`가 가게에 말을 걸지 않아 결렬로 쳤습니다",
        ));
    }
    Ok(TripResult { shop: Some(shop), receipt: last_receipt(talks), ..TripResult::default() })
}

/// After `market_buyer.cmd`.
pub fn from_result_line(run: &Finished, folder: &Folder, open: &[Listing], talks: &Talks) -> Played<TripResult> {
    let Some(line) = run.result_line().map(Value::Object) else { return from_silence(run, folder, talks) };
    let url = line["shop"].as_str().unwrap_or_default().trim_end_matches('/');
    let shop = open.iter().find(|shop| local_url(&folder.market_url(), shop.number) == url).map(|shop| shop.id);
    if shop.is_none() && !url.is_empty() {
        folder.note(Phrase(
            "named a shop that was not in its list, as old memory can; --fresh-memory starts without it",
            "목록에 없는 가게를 적었습니다. 예전 기억 탓이라면 --fresh-memory로 기억 없이 시작하세요",
        ));
    }
    let refused = |why| {
        folder.fault(msg!("the market refuses its result: {why}", "시장이 결과를 거절합니다: {why}"), &run.output)
    };
    let receipt = read_receipt(line["receipt"].clone()).map_err(refused)?;
    Ok(TripResult { shop, receipt, stars: handed_in_stars(&line["stars"]), review: review_text(&line["review"]) })
}

/// In class, no result line is no deal. That passes here only where it is also the truth.
fn from_silence(run: &Finished, folder: &Folder, talks: &Talks) -> Played<TripResult> {
    const DUE: &str = r#"{"shop": URL, "receipt": ... or null, "stars": 1 to 5, "review": ...}"#;
    if !run.status.success() {
        return Err(crashed(run, folder));
    }
    match talks.keys().last() {
        Some((shop, _)) if last_receipt(talks).is_none() => {
            folder.note(Phrase(
                "printed no result line on some orders, which the kit closes as no deal",
                "일부 주문에서 결과 줄을 출력하지 않았습니다. 키트는 이를 결렬로 처리합니다",
            ));
            Ok(TripResult { shop: Some(*shop), ..TripResult::default() })
        }
        _ => {
            let what = msg!(
                "its buyer printed no result line; it must end with one line of JSON: {DUE}",
                "buyer가 결과 줄을 출력하지 않았습니다. 마지막에 JSON 한 줄이 있어야 합니다: {DUE}"
            );
            Err(folder.fault(what, &run.output))
        }
    }
}

/// A week-6 receipt says `seller` for `shop`, and the kit renames that.
fn read_receipt(mut written: Value) -> Result<Option<Receipt>, Message> {
    if let Some(fields) = written.as_object_mut()
        && !fields.contains_key("shop")
        && let Some(seller) = fields.remove("seller")
    {
        fields.insert("shop".to_owned(), seller);
    }
    Receipt::of_result(written)
}
