//! `make demo`: each incident in the simulator, handled by the real function through the Lambda Runtime API.
//!
//! Every line is read from the simulator or the function, and a story that does not end well panics.

mod aws;
mod gcp;
mod oci;
mod story;

#[tokio::main(flavor = "current_thread")]
async fn main() {
    println!("The real function against a simulated cloud, in fix mode. No account is used.");
    oci::load_balancer().await;
    oci::instance_pool().await;
    oci::listener().await;
    oci::security_list().await;
    gcp::load_balancer().await;
    aws::load_balancer().await;
}
