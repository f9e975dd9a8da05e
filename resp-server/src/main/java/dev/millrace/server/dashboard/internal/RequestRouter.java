package dev.millrace.server.dashboard.internal;

import static io.netty.handler.codec.http.HttpResponseStatus.FORBIDDEN;
import static io.netty.handler.codec.http.HttpResponseStatus.NOT_FOUND;
import static io.netty.handler.codec.http.HttpResponseStatus.OK;
import static io.netty.handler.codec.http.HttpResponseStatus.SERVICE_UNAVAILABLE;
import static io.netty.handler.codec.http.HttpResponseStatus.UNAUTHORIZED;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElseGet;
import static java.util.stream.Collectors.joining;

import dev.millrace.broker.Broker;
import dev.millrace.broker.BrokerException;
import dev.millrace.broker.internal.engine.Engine;
import dev.millrace.broker.time.Clock;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpMethod;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Decides who is asking for what, and answers. It may wait for the broker. Any thread may call. */
final class RequestRouter {
  private final Map<String, BiFunction<UserConnection, Request, Object>> routes =
      Map.ofEntries(
          Map.entry("GET /api/status", (caller, request) -> Map.of("health", health().text())),
          Map.entry(
              "GET /api/overview", (caller, request) -> OverviewData.sample(caller, health())),
          Map.entry("GET /api/clients", OverviewData::clients),
          Map.entry("GET /api/slow-commands", OverviewData::slowCommands),
          Map.entry("GET /api/queues", QueueData::list),
          Map.entry("GET /api/bullmq", QueueData::listBullMq),
          Map.entry("GET /api/queue", QueueData::one),
          Map.entry("GET /api/timeline", QueueData::timeline),
          Map.entry("GET /api/jobs", JobData::list),
          Map.entry("GET /api/job", JobData::one),
          Map.entry("GET /api/job-field", JobData::field),
          Map.entry("GET /api/flow", FlowData::tree),
          Map.entry("GET /api/schedules", QueueData::schedules),
          Map.entry("GET /api/halts", QueueData::halts),
          Map.entry("GET /api/keys", KeyData::list),
          Map.entry("GET /api/key", KeyData::one),
          Map.entry("GET /api/value", ValueData::piece),
          Map.entry("GET /api/cluster", this::cluster),
          Map.entry("GET /api/channels", RequestRouter::channels),
          Map.entry("POST /api/tail", this::tail),
          Map.entry("POST /api/action", Actions::run));

  private final Supplier<Broker> home;
  private final @Nullable NodeView node;
  private final Json json = new Json();
  private final Tails tails;

  RequestRouter(Broker broker, Tails tails) {
    home = () -> broker;
    node = null;
    this.tails = tails;
  }

  RequestRouter(NodeView node, Tails tails) {
    home = () -> firstReplicaOf(node);
    this.node = node;
    this.tails = tails;
  }

  FullHttpResponse answer(Request request) {
    // A health probe may send any Host header. The answer reveals next to nothing, so it is not
    // checked.
    if (request.path.equals("/health")) {
      return health().toResponse();
    }
    Engine engine = homeEngine();
    CrossSiteGuard.check(request, engine.settings());
    String route =
        (request.method.equals(HttpMethod.HEAD) ? "GET" : request.method) + " " + request.path;
    try {
      return answer(route, request, engine.clock());
    } catch (BrokerException | HttpError refusal) {
      if (route.equals("POST /api/tail")) {
        tails.end(request);
      }
      throw refusal;
    }
  }

  private FullHttpResponse answer(String route, Request request, Clock clock) {
    BiFunction<UserConnection, Request, Object> data = routes.get(route);
    if (data != null) {
      try (UserConnection caller = admit(request)) {
        if (!request.text("db", "0").equals("0")) {
          caller.call("SELECT", request.bytes("db"));
        }
        FullHttpResponse response =
            Responses.of(OK, Json.TYPE, json.encode(data.apply(caller, request)));
        response.headers().set("x-millrace-time", Long.toString(clock.wallMillis()));
        response.headers().set("x-millrace-took", Long.toString(caller.elapsedMillis()));
        response.headers().set("x-millrace-access", caller.access());
        if (node != null) {
          response.headers().set("x-millrace-shards", rolesOf(node));
        }
        return response;
      }
    } else if (route.equals("GET /metrics")) {
      return Responses.of(OK, Metrics.TYPE, metrics(request, clock.wallMillis()).getBytes(UTF_8));
    } else if (route.equals("DELETE /api/tail")) {
      tails.end(request);
      return Responses.text(OK, "");
    } else if (route.startsWith("GET ")) {
      return Assets.serve(request.path);
    }
    throw new HttpError(NOT_FOUND, "Nothing here takes that method.");
  }

  private Engine homeEngine() {
    return home.get().unwrap(Engine.class);
  }

  private Health health() {
    return node == null ? Health.of(homeEngine()) : Health.of(node);
  }

  private Object tail(UserConnection caller, Request request) {
    return tails.poll(caller, request, homeEngine().clock());
  }

  private String metrics(Request request, long nowMillis) {
    Metrics metrics = new Metrics(nowMillis);
    try (UserConnection caller = admit(request, home.get())) {
      if (node == null) {
        return metrics.readBroker(caller).toString();
      }
      metrics.readNode(caller, node);
    }
    for (NodeView.Replica replica : node.replicas()) {
      try (UserConnection caller = admit(request, replica.broker())) {
        metrics.readReplica(caller, replica);
      }
    }
    return metrics.toString();
  }

  private Object cluster(UserConnection caller, Request request) {
    if (node == null) {
      throw new HttpError(NOT_FOUND, "This broker is no node of a cluster.");
    }
    // The view shows what this command does, so it is run to check that the user may see that.
    caller.call("CLUSTER", "SHARDS");
    return node.describeCluster();
  }

  /** Lists the role of each of the node's replicas, such as {@code 2=leader&1=follower}. */
  private static String rolesOf(NodeView node) {
    return node.replicas().stream()
        .map(replica -> replica.shard() + (replica.leads() ? "=leader" : "=follower"))
        .collect(joining("&"));
  }

  private UserConnection admit(Request request) {
    if (node == null) {
      return admit(request, home.get());
    }
    UserConnection caller =
        admit(request, request.has("shard") ? replicaOf(node, request) : home.get());
    caller.send("READONLY");
    return caller;
  }

  /** Without a replica, there are no users to admit. */
  private static Broker firstReplicaOf(NodeView node) {
    return node.replicas().stream()
        .findFirst()
        .orElseThrow(() -> new HttpError(SERVICE_UNAVAILABLE, "This node has no replica yet."))
        .broker();
  }

  private static Broker replicaOf(NodeView node, Request request) {
    long shard = request.offset("shard");
    return node.replicas().stream()
        .filter(replica -> replica.shard() == shard)
        .findAny()
        .orElseThrow(() -> new HttpError(NOT_FOUND, "This node has no replica of that shard."))
        .broker();
  }

  /** Signs a connection in as a socket would be: nothing is run with an embedder's full rights. */
  private UserConnection admit(Request request, Broker broker) {
    Engine engine = broker.unwrap(Engine.class);
    boolean open = engine.call(() -> engine.sessions().accounts().admitsAnyone());
    if (open && engine.settings().protectedMode() && !request.peer.isLoopbackAddress()) {
      throw new HttpError(
          FORBIDDEN,
          "Protected mode serves only loopback while there is no password. Set requirepass.");
    }
    BasicCredentials credentials = BasicCredentials.of(request);
    if (credentials == null && !open) {
      throw new HttpError(UNAUTHORIZED, "The broker asks for a user name and password.");
    } else if (engine.call(engine::isClosed)) {
      throw new HttpError(SERVICE_UNAVAILABLE, "The broker is closed.");
    } else if (engine.call(() -> engine.pause().holdsReads())) {
      // Requests that waited for the pause to end would leave no worker to answer /health.
      throw new HttpError(SERVICE_UNAVAILABLE, "CLIENT PAUSE holds back every command.");
    }
    return UserConnection.signIn(
        broker, requireNonNullElseGet(credentials, BasicCredentials::anonymous));
  }

  private static Object channels(UserConnection caller, Request request) {
    String kind = request.text("kind", "channel");
    int step = request.has("match") ? Scan.FILTERED_STEP : Scan.ROWS_PER_PAGE;
    return Scan.run(
            caller,
            request,
            cursor ->
                caller.call(
                    "PUBSUB.SCAN", kind, cursor, "MATCH", Scan.pattern(request), "COUNT", step))
        .inRowsOf(2);
  }
}
