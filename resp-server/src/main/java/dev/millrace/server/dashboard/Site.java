package dev.millrace.server.dashboard;

import static io.netty.handler.codec.http.HttpResponseStatus.FORBIDDEN;
import static io.netty.handler.codec.http.HttpResponseStatus.NOT_FOUND;
import static io.netty.handler.codec.http.HttpResponseStatus.OK;
import static io.netty.handler.codec.http.HttpResponseStatus.SEE_OTHER;
import static io.netty.handler.codec.http.HttpResponseStatus.SERVICE_UNAVAILABLE;
import static io.netty.handler.codec.http.HttpResponseStatus.UNAUTHORIZED;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElseGet;

import dev.millrace.broker.Broker;
import dev.millrace.broker.command.Engine;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpMethod;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.BiFunction;

/** Decides who is asking for what, and answers. It may wait for the broker. Any thread may call. */
final class Site {
  private final Map<String, BiFunction<Caller, Request, Object>> routes =
      Map.ofEntries(
          Map.entry("GET /api/overview", OverviewData::sample),
          Map.entry("GET /api/clients", OverviewData::clients),
          Map.entry("GET /api/slow-commands", OverviewData::slowCommands),
          Map.entry("GET /api/queues", QueueData::list),
          Map.entry("GET /api/bullmq", QueueData::listBullMq),
          Map.entry("GET /api/queue", QueueData::one),
          Map.entry("GET /api/timeline", QueueData::timeline),
          Map.entry("GET /api/jobs", JobData::list),
          Map.entry("GET /api/job", JobData::one),
          Map.entry("GET /api/flow", JobData::flow),
          Map.entry("GET /api/keys", KeyData::list),
          Map.entry("GET /api/key", KeyData::one),
          Map.entry("GET /api/channels", Site::channels),
          Map.entry("POST /api/action", Actions::run));

  private final Broker broker;
  private final Engine engine;
  private final Json json = new Json();
  private final LongAdder commandCount = new LongAdder();

  Site(Broker broker) {
    this.broker = broker;
    engine = broker.engine();
  }

  void serve(Request request, HttpConnection connection) {
    // A probe names the server as it likes, and learns next to nothing.
    if (request.path.equals("/health")) {
      connection.respond(health());
      return;
    }
    Gate.check(request, engine.settings());
    String route =
        (request.method.equals(HttpMethod.HEAD) ? "GET" : request.method) + " " + request.path;
    if (route.equals("GET /api/tail")) {
      try (Caller caller = admit(request)) {
        new Tail(json, engine.clock()).start(caller, request, connection);
      }
    } else {
      connection.respond(answer(route, request));
    }
  }

  private FullHttpResponse answer(String route, Request request) {
    BiFunction<Caller, Request, Object> data = routes.get(route);
    if (data != null) {
      try (Caller caller = admit(request)) {
        if (!request.text("db", "0").equals("0")) {
          caller.call("SELECT", request.bytes("db"));
        }
        FullHttpResponse response =
            Responses.of(OK, Json.TYPE, json.encode(data.apply(caller, request)));
        response.headers().set("x-millrace-time", Long.toString(engine.clock().wallMillis()));
        response.headers().set("x-millrace-took", Long.toString(caller.elapsedMillis()));
        return response;
      }
    } else if (route.equals("GET /metrics")) {
      try (Caller caller = admit(request)) {
        return Responses.of(
            OK, Metrics.TYPE, Metrics.read(caller, engine.clock().wallMillis()).getBytes(UTF_8));
      }
    } else if (route.equals("GET /sign-in")) {
      return signIn(request);
    } else if (route.startsWith("GET ")) {
      return Assets.serve(request.path);
    }
    throw new Refusal(NOT_FOUND, "Nothing here takes that method.");
  }

  /** Signs a connection in as a socket would be: nothing is run with an embedder's full rights. */
  private Caller admit(Request request) {
    boolean open = engine.call(() -> engine.sessions().accounts().admitsAnyone());
    if (open && engine.settings().protectedMode() && !request.peer.isLoopbackAddress()) {
      throw new Refusal(
          FORBIDDEN,
          "Protected mode serves only loopback while there is no password. Set requirepass.");
    }
    Credentials credentials = Credentials.of(request);
    if (credentials == null && !open) {
      throw passwordNeeded();
    }
    return Caller.signIn(
        broker.connect(), requireNonNullElseGet(credentials, Credentials::anonymous), commandCount);
  }

  /** Makes the browser ask for credentials, even where the default user needs none. */
  private FullHttpResponse signIn(Request request) {
    if (Credentials.of(request) == null) {
      throw passwordNeeded();
    }
    admit(request).close();
    FullHttpResponse response = Responses.text(SEE_OTHER, "");
    response.headers().set("location", "./");
    return response;
  }

  private FullHttpResponse health() {
    String problem =
        engine.call(
            () -> {
              if (engine.isClosed()) {
                return "closed";
              } else if (engine.busyError() != null) {
                return "busy with a script";
              }
              return engine.writeRefusal() == null ? null : "storage refuses writes";
            });
    return problem == null
        ? Responses.text(OK, "ready\n")
        : Responses.text(SERVICE_UNAVAILABLE, problem + "\n");
  }

  private static Object channels(Caller caller, Request request) {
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

  private static Refusal passwordNeeded() {
    return new Refusal(UNAUTHORIZED, "The broker asks for a user name and password.");
  }
}
