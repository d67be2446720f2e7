use std::sync::Arc;

use futures::TryStreamExt;
use object_store::gcp::{GcpCredential, GoogleCloudStorage, GoogleCloudStorageBuilder};
use object_store::{ClientOptions, Error, ObjectStore, ObjectStoreExt, PutMode, StaticCredentialProvider};

use super::*;

fn store(sim: &Sim, token: &str) -> GoogleCloudStorage {
    GoogleCloudStorageBuilder::new()
        .with_bucket_name("my-state")
        .with_base_url(&variable(sim.environment(), "UNSNAG_GCS_ENDPOINT"))
        .with_application_credentials(sim.gcp_credentials("user"))
        .with_credentials(Arc::new(StaticCredentialProvider::new(GcpCredential { bearer: token.into() })))
        .with_client_options(ClientOptions::new().with_allow_http(true))
        .build()
        .unwrap()
}

async fn create(store: &GoogleCloudStorage, key: &str) -> object_store::Result<()> {
    store.put_opts(&key.into(), key.to_owned().into(), PutMode::Create.into()).await.map(drop)
}

#[tokio::test]
async fn object_store_creates_once_reads_lists_in_pages_and_deletes() {
    let sim = start(json!({"settings": {"pageSize": 2}})).await;
    let store = store(&sim, GCP_TOKEN);
    let keys = ["a/1 & 2", "a/b/1", "a/c:d", "z"];
    for key in keys {
        create(&store, key).await.unwrap();
    }
    assert!(matches!(create(&store, "z").await, Err(Error::AlreadyExists { .. })));
    assert_eq!(store.get(&keys[0].into()).await.unwrap().bytes().await.unwrap(), keys[0]);
    let listed: Vec<_> = store.list(Some(&"a".into())).map_ok(|object| object.location).try_collect().await.unwrap();
    assert_eq!(listed, [keys[0].into(), keys[1].into(), keys[2].into()]);
    for key in &listed {
        store.delete(key).await.unwrap();
    }
    assert!(matches!(store.delete(&listed[0]).await, Err(Error::NotFound { .. })));
    assert_eq!(sim.gcs_keys(), ["my-state/z"]);
}

#[tokio::test]
async fn a_wrong_token_writes_nothing() {
    let sim = start(json!({})).await;
    assert!(matches!(create(&store(&sim, "wrong"), "a").await, Err(Error::Unauthenticated { .. })));
    assert_eq!((sim.gcs_keys().len(), sim.calls()[0].service), (0, crate::Service::Gcs));
}
