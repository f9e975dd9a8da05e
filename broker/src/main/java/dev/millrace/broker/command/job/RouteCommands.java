package dev.millrace.broker.command.job;

import static dev.millrace.broker.command.Flag.DENYOOM;
import static dev.millrace.broker.command.Flag.READONLY;
import static dev.millrace.broker.command.Flag.WRITE;

import dev.millrace.broker.command.Call;
import dev.millrace.broker.command.Category;
import dev.millrace.broker.command.CommandTable;
import dev.millrace.broker.command.Declaration;
import dev.millrace.broker.jobs.ExpiryRoute;
import dev.millrace.broker.jobs.ExpiryRoutes;
import dev.millrace.broker.reply.ReplySink;
import java.util.ArrayList;
import java.util.List;

/** {@code EXPIRY.ROUTE}. A route reaches keys that it does not name, so it counts as dangerous. */
final class RouteCommands {
  private final ExpiryRoutes routes;

  RouteCommands(ExpiryRoutes routes) {
    this.routes = routes;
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
        .subcommand(
            "DEL", 3, call -> call.reply().integer(routes.delete(call.db(), call.arg(2)) ? 1 : 0))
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
    ExpiryRoute route =
        new ExpiryRoute(
            args.nonEmpty("a route's name"), args.bytes(), args.bytes(), new ArrayList<>());
    while (args.hasMore()) {
      args.expect("WHEN");
      route.conditions().add(ExpiryRoute.Condition.of(args.bytes(), args.bytes(), args.bytes()));
    }
    routes.set(call.db(), route);
    call.reply().ok();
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
        reply.bulk(condition.pointerBytes());
        reply.bulk(condition.value());
        reply.bulk(condition.queue());
      }
    }
  }
}
