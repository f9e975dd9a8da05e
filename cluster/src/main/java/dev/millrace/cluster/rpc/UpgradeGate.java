package dev.millrace.cluster.rpc;

import dev.millrace.broker.internal.journal.StorageFormat;
import java.security.cert.X509Certificate;
import java.util.concurrent.atomic.AtomicBoolean;
import javax.net.ssl.SSLPeerUnverifiedException;
import javax.net.ssl.SSLSession;
import org.apache.ratis.proto.grpc.RaftServerProtocolServiceGrpc;
import org.apache.ratis.thirdparty.io.grpc.Grpc;
import org.apache.ratis.thirdparty.io.grpc.Metadata;
import org.apache.ratis.thirdparty.io.grpc.ServerCall;
import org.apache.ratis.thirdparty.io.grpc.ServerCallHandler;
import org.apache.ratis.thirdparty.io.grpc.ServerInterceptor;
import org.apache.ratis.thirdparty.io.grpc.Status;
import org.slf4j.LoggerFactory;

/**
 * Declines the lead when a node of an older {@linkplain PeerFormat format} hands it over. The
 * election could depose that node, but could not get its vote.
 */
public final class UpgradeGate implements ServerInterceptor {
  private static final String HAND_OVER =
      RaftServerProtocolServiceGrpc.getStartLeaderElectionMethod().getFullMethodName();

  private final AtomicBoolean logged = new AtomicBoolean();

  @Override
  public <Q, R> ServerCall.Listener<Q> interceptCall(
      ServerCall<Q, R> call, Metadata headers, ServerCallHandler<Q, R> next) {
    if (!call.getMethodDescriptor().getFullMethodName().equals(HAND_OVER) || !isOlder(call)) {
      return next.startCall(call, headers);
    }
    if (!logged.getAndSet(true)) {
      LoggerFactory.getLogger(UpgradeGate.class)
          .info("Other nodes run an older Millrace. This one follows them until they are upgraded");
    }
    call.close(
        Status.FAILED_PRECONDITION.withDescription(
            "it runs a newer Millrace, and leads only nodes that are upgraded too"),
        new Metadata());
    return new ServerCall.Listener<>() {};
  }

  private static boolean isOlder(ServerCall<?, ?> call) {
    SSLSession session = call.getAttributes().get(Grpc.TRANSPORT_ATTR_SSL_SESSION);
    try {
      return session == null
          || PeerFormat.of((X509Certificate) session.getPeerCertificates()[0])
              < StorageFormat.CURRENT;
    } catch (SSLPeerUnverifiedException e) {
      return true;
    }
  }
}
