use futures::{StreamExt, TryStreamExt};
use object_store::aws::{AmazonS3, AmazonS3Builder};
use object_store::path::Path;
use object_store::{Error, ObjectStore, ObjectStoreExt, PutMode};

use super::*;

fn builder(sim: &Sim) -> AmazonS3Builder {
    let settings = sim.environment().into_iter().filter(|(name, _)| name.starts_with("AWS_"));
    let settings = settings.filter_map(|(name, value)| Some((name.to_lowercase().parse().ok()?, value)));
    settings
        .fold(AmazonS3Builder::new().with_bucket_name("state"), |builder, (key, value)| builder.with_config(key, value))
}

async fn create(store: &AmazonS3, key: &str) -> object_store::Result<()> {
    store.put_opts(&key.into(), key.to_owned().into(), PutMode::Create.into()).await.map(drop)
}

#[tokio::test]
async fn object_store_creates_once_reads_lists_in_pages_and_deletes() {
    let sim = start(json!({"settings": {"pageSize": 2}})).await;
    let store = builder(&sim).build().unwrap();
    let keys = ["a/1 & 2", "a/b/1", "a/b/2", "a/c:d", "z"];
    for key in keys {
        create(&store, key).await.unwrap();
    }
    assert!(matches!(create(&store, "z").await, Err(Error::AlreadyExists { .. })));
    assert_eq!(store.get(&keys[0].into()).await.unwrap().bytes().await.unwrap(), keys[0]);
    assert_eq!(store.head(&keys[0].into()).await.unwrap().size, 7);

    let listed: Vec<Path> = store.list(Some(&"a".into())).map_ok(|object| object.location).try_collect().await.unwrap();
    assert_eq!(listed, keys[..4].iter().map(|key| Path::from(*key)).collect::<Vec<_>>());
    let level = store.list_with_delimiter(Some(&"a".into())).await.unwrap();
    assert_eq!((level.common_prefixes, level.objects.len()), (vec!["a/b".into()], 2));

    store.delete_stream(futures::stream::iter(listed).map(Ok).boxed()).try_collect::<Vec<_>>().await.unwrap();
    assert!(matches!(store.get(&keys[0].into()).await, Err(Error::NotFound { .. })));
    assert_eq!(sim.s3_keys(), ["state/z"]);
}

#[tokio::test]
async fn a_wrong_secret_writes_nothing() {
    let sim = start(json!({})).await;
    let store = builder(&sim).with_secret_access_key("wrong").build().unwrap();
    assert!(matches!(create(&store, "a").await, Err(Error::PermissionDenied { .. })));
    assert_eq!((sim.s3_keys().len(), sim.calls()[0].service), (0, crate::Service::S3));
}
