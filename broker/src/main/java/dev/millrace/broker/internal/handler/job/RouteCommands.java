package dev.millrace.broker.internal.handler.job;

import static dev.millrace.broker.internal.command.Flag.DENYOOM;
import static dev.millrace.broker.internal.command.Flag.READONLY;
import static dev.millrace.broker.internal.command.Flag.WRITE;

import dev.millrace.broker.internal.bytes.Bytes;
import dev.millrace.broker.internal.cluster.Router;
import dev.millrace.broker.internal.cluster.SharedRoutes;
import dev.millrace.broker.internal.command.Call;
import dev.millrace.broker.internal.command.Category;
import dev.millrace.broker.internal.command.CommandTable;
import dev.millrace.broker.internal.command.Declaration;
import dev.millrace.broker.internal.command.KeyUse;
import dev.millrace.broker.internal.command.Reach;
import dev.millrace.broker.internal.jobs.route.Destinations;
import dev.millrace.broker.internal.jobs.route.ExpiryRoute;
import dev.millrace.broker.internal.jobs.route.ExpiryRoutes;
import dev.millrace.broker.internal.reply.ReplySink;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** {@code EXPIRY.ROUTE}. A route reaches keys that it does not name, so it counts as dangerous. */
final class RouteCommands {
  private final ExpiryRoutes routes;
  private final @Nullable Router router;

  RouteCommands(ExpiryRoutes routes, @Nullable Router router) {
    this.routes = routes;
    this.router = router;
  }

  void declare(CommandTable.Family family) {
    Declaration route =
        family.container("EXPIRY.ROUTE").summary("Turns keys that expire into jobs.");
    route
        .subcommand("SET", -5, this::set)
        .syntax("name pattern queue [WHEN json-pointer value chosen-queue]...")
        .summary("Creates or replaces a route from expiring keys to a queue.")
        .flags(WRITE, DENYOOM)
        .categories(Category.DANGEROUS);
    route
        .subcommand("DEL", 3, this::delete)
        .syntax("name")
        .summary("Deletes a route.")
        .flags(WRITE)
        .categories(Category.DANGEROUS);
    route
        .subcommand("LIST", 2, this::list)
        .summary("Lists this database's routes, in the order in which they are tried.")
        .flags(READONLY);
  }

  private void set(Call call) {
    Args args = new Args(call, 2);
    byte[] name = args.nonEmpty("a route's name");
    byte[] pattern = args.bytes();
    byte[] queue = args.bytes();
    List<ExpiryRoute.Condition> conditions = new ArrayList<>();
    while (args.hasMore()) {
      args.expect("WHEN");
      conditions.add(ExpiryRoute.Condition.of(args.bytes(), args.bytes(), args.bytes()));
    }
    ExpiryRoute route = ExpiryRoute.of(name, pattern, queue, conditions);
    call.requireAccess(reachOf(route));
    requireAccessToNamedRoute(call);
    SharedRoutes shared = sharedRoutes();
    if (shared == null) {
      routes.set(call.db(), route);
      call.reply().ok();
    } else {
      shared.change(call, route.name(), route.toBytes(), (reply, existed) -> reply.ok());
    }
  }

  private void delete(Call call) {
    requireAccessToNamedRoute(call);
    SharedRoutes shared = sharedRoutes();
    if (shared == null) {
      call.reply().integer(routes.delete(call.db(), call.arg(2)) ? 1 : 0);
    } else {
      shared.change(call, call.arg(2), null, (reply, existed) -> reply.integer(existed ? 1 : 0));
    }
  }

  private @Nullable SharedRoutes sharedRoutes() {
    return router == null ? null : router.sharedRoutes();
  }

  /** Only a user who could have set a route may replace or delete it. */
  private void requireAccessToNamedRoute(Call call) {
    for (ExpiryRoute route : routes.list(call.db())) {
      if (Arrays.equals(route.name(), call.arg(2))) {
        call.requireAccess(reachOf(route));
      }
    }
  }

  /**
   * The keys that a route may touch. They include names that begin with those of its keys, and with
   * its fallback queue's name.
   */
  private static List<Reach> reachOf(ExpiryRoute route) {
    List<Reach> reaches = new ArrayList<>();
    reaches.add(new Reach(Reach.Extent.GLOB_PREFIX, route.pattern(), KeyUse.READ_DELETE));
    reaches.add(Reach.key(route.queue(), KeyUse.INSERT));
    reaches.add(
        new Reach(
            Reach.Extent.PREFIX, Bytes.of(Destinations.fallbackOf(route.queue())), KeyUse.INSERT));
    route.conditions().forEach(when -> reaches.add(Reach.key(when.queue(), KeyUse.INSERT)));
    return reaches;
  }

  private void list(Call call) {
    ReplySink reply = call.reply();
    List<ExpiryRoute> all = routes.list(call.db());
    reply.array(all.size());
    for (ExpiryRoute route : all) {
      reply.array(4);
      reply.bulk(route.name());
      reply.bulk(route.pattern());
      reply.bulk(route.queue());
      reply.array(route.conditions().size());
      for (ExpiryRoute.Condition condition : route.conditions()) {
        reply.array(3);
        reply.bulk(condition.pointer());
        reply.bulk(condition.value());
        reply.bulk(condition.queue());
      }
    }
  }
}
