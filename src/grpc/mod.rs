//! The gRPC face of the library.

mod changes;
pub mod convert;
mod listener;
mod request;
mod service;
mod upload;

use anyhow::Result;
use photodated_proto::v1::{DESCRIPTORS, dating_service_server::DatingServiceServer};
use tokio_stream::wrappers::UnixListenerStream;
use tokio_util::sync::CancellationToken;
use tonic::{
    service::interceptor::InterceptedService,
    transport::{Server, server::TcpIncoming},
};
use tonic_health::ServingStatus;

use self::listener::Socket;
pub use self::{listener::Listener, service::Service};

/// Reports NOT_SERVING once `stopping` is cancelled. Serves until the service's `stopped` is
/// cancelled and the open calls have ended.
pub async fn serve(listener: Listener, service: Service, stopping: CancellationToken) -> Result<()> {
    let (health, health_service) = tonic_health::server::health_reporter();
    health.set_serving::<DatingServiceServer<Service>>().await;
    tokio::spawn(async move {
        stopping.cancelled().await;
        health.set_not_serving::<DatingServiceServer<Service>>().await;
        health.set_service_status("", ServingStatus::NotServing).await;
    });
    let reflection = || {
        tonic_reflection::server::Builder::configure()
            .register_encoded_file_descriptor_set(DESCRIPTORS)
            .register_encoded_file_descriptor_set(tonic_health::pb::FILE_DESCRIPTOR_SET)
    };
    let stopped = service.stopped.clone().cancelled_owned();
    let router = Server::builder()
        .add_service(health_service)
        .add_service(reflection().build_v1()?)
        .add_service(reflection().build_v1alpha()?)
        .add_service(InterceptedService::new(DatingServiceServer::new(service), listener.guard.clone()));
    match &listener.socket {
        Socket::Unix(socket, _) => {
            let incoming = UnixListenerStream::new(tokio::net::UnixListener::from_std(socket.try_clone()?)?);
            router.serve_with_incoming_shutdown(incoming, stopped).await?;
        }
        Socket::Tcp(socket) => {
            let incoming = TcpIncoming::from(tokio::net::TcpListener::from_std(socket.try_clone()?)?)
                .with_nodelay(Some(true));
            router.serve_with_incoming_shutdown(incoming, stopped).await?;
        }
    }
    Ok(())
}
