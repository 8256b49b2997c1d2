use crate::domain::ShopId;

/// A strategy's notes on each shop. A shop that it has not met has the default ones.
#[derive(Default)]
pub struct PerShop<T>(Vec<T>);

impl<T: Default> PerShop<T> {
    pub fn at(&mut self, shop: ShopId) -> &mut T {
        if self.0.len() <= shop.0 {
            self.0.resize_with(shop.0 + 1, T::default);
        }
        &mut self.0[shop.0]
    }
}
