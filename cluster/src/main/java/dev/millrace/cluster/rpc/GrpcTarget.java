package dev.millrace.cluster.rpc;

import static java.util.Objects.requireNonNull;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.UnknownHostException;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.Executor;
import org.apache.ratis.thirdparty.com.google.common.net.HostAndPort;
import org.apache.ratis.thirdparty.io.grpc.EquivalentAddressGroup;
import org.apache.ratis.thirdparty.io.grpc.NameResolver;
import org.apache.ratis.thirdparty.io.grpc.NameResolverProvider;
import org.apache.ratis.thirdparty.io.grpc.NameResolverRegistry;
import org.apache.ratis.thirdparty.io.grpc.Status;
import org.apache.ratis.thirdparty.io.grpc.StatusOr;
import org.jspecify.annotations.Nullable;

/**
 * Turns a node's {@code host:port} into a target that gRPC can dial, and back.
 *
 * <p>gRPC takes only the host names that {@link URI} does, which leaves out a container's name such
 * as {@code app_node_1}. Such an address gets a scheme whose resolver only asks the JDK. Every
 * other address stays as it is, because Ratis stores targets and sends them to nodes of older
 * releases.
 */
final class GrpcTarget {
  private static final String SCHEME = "millrace-host";
  private static final String PREFIX = SCHEME + ":///";

  private static final Provider PROVIDER = new Provider();

  private GrpcTarget() {}

  /**
   * Must come before any dialing, since Ratis may find a target in its files. Ratis builds its own
   * channels, so the resolver is given to the whole JVM. Doing so again changes nothing.
   */
  static void registerResolver() {
    NameResolverRegistry.getDefaultRegistry().register(PROVIDER);
  }

  static String of(String address) {
    try {
      new URI("//" + address).parseServerAuthority();
      return address;
    } catch (URISyntaxException e) {
      return PREFIX + address;
    }
  }

  static String addressOf(String target) {
    return target.startsWith(PREFIX) ? target.substring(PREFIX.length()) : target;
  }

  private static final class Provider extends NameResolverProvider {
    @Override
    public @Nullable NameResolver newNameResolver(URI target, NameResolver.Args args) {
      return SCHEME.equals(target.getScheme())
          ? new Resolver(
              HostAndPort.fromString(addressOf(target.toString())),
              requireNonNull(args.getOffloadExecutor()))
          : null;
    }

    @Override
    public String getDefaultScheme() {
      return SCHEME;
    }

    @Override
    protected boolean isAvailable() {
      return true;
    }

    /** The lowest, so that a target without a scheme still goes to gRPC's own resolver. */
    @Override
    protected int priority() {
      return 0;
    }
  }

  private static final class Resolver extends NameResolver {
    private final HostAndPort address;
    private final Executor executor;
    private @Nullable Listener2 listener;

    Resolver(HostAndPort address, Executor executor) {
      this.address = address;
      this.executor = executor;
    }

    /** Nodes trust each other by their key, so no name is checked against a certificate. */
    @Override
    public String getServiceAuthority() {
      return SCHEME;
    }

    @Override
    public void start(Listener2 listener) {
      this.listener = listener;
      refresh();
    }

    @Override
    public void refresh() {
      Listener2 told = requireNonNull(listener);
      executor.execute(() -> resolve(told));
    }

    @Override
    public void shutdown() {}

    private void resolve(Listener2 told) {
      try {
        List<EquivalentAddressGroup> found =
            Arrays.stream(InetAddress.getAllByName(address.getHost()))
                .map(each -> new InetSocketAddress(each, address.getPort()))
                .map(EquivalentAddressGroup::new)
                .toList();
        told.onResult(
            ResolutionResult.newBuilder().setAddressesOrError(StatusOr.fromValue(found)).build());
      } catch (UnknownHostException e) {
        told.onError(Status.UNAVAILABLE.withDescription("unknown host").withCause(e));
      }
    }
  }
}
