//! Apps that registered themselves.

use super::rows::{columns, insert_client};
use super::{Engine, MAX_CLIENTS, Store, StoreError};
use crate::account::records::Client;

impl Store {
    /// Anyone may register, so a full table forgets a client that is not in use: first one that nobody approved.
    pub async fn register(&self, client: &Client) -> Result<(), StoreError> {
        let mut transaction = self.begin_writing().await?;
        if self.engine == Engine::Postgres {
            sqlx::query("LOCK TABLE clients IN EXCLUSIVE MODE")
                .execute(&mut *transaction)
                .await?;
        }
        let count: i64 = sqlx::query_scalar("SELECT COUNT(*) FROM clients")
            .fetch_one(&mut *transaction)
            .await?;
        if count >= MAX_CLIENTS {
            sqlx::query(
                "DELETE FROM clients WHERE id = (
                     SELECT id FROM clients
                     WHERE NOT EXISTS (SELECT 1 FROM grants WHERE client_id = clients.id AND ended_at IS NULL)
                     ORDER BY COALESCE(approved_at, 0), created_at LIMIT 1
                 ) RETURNING id",
            )
            .fetch_optional(&mut *transaction)
            .await?
            .ok_or(StoreError::TooManyClients)?;
        }
        insert_client(&mut transaction, client).await?;
        Ok(transaction.commit().await?)
    }

    pub async fn client(&self, id: &str) -> Result<Option<Client>, StoreError> {
        let statement = concat!("SELECT ", columns!(clients), " FROM clients WHERE id = $1");
        let query = sqlx::query_as(statement).bind(id);
        Ok(query.fetch_optional(&self.pool).await?)
    }
}
