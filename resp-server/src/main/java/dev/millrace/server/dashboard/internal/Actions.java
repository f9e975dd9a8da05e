package dev.millrace.server.dashboard.internal;

import static io.netty.handler.codec.http.HttpResponseStatus.BAD_REQUEST;

import dev.millrace.broker.Reply;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** All that the dashboard can change. */
final class Actions {
  private Actions() {}

  static Object run(UserConnection caller, Request request) {
    byte[] queue = request.bytes("queue");
    byte[] id = request.bytes("id");
    return switch (request.text("action", "")) {
      case "retry" -> caller.call("JOB.RETRY", queue, id);
      case "promote" -> caller.call("JOB.PROMOTE", queue, id);
      case "cancel" -> caller.call("JOB.CANCEL", queue, id);
      case "retry-all" -> caller.call("QUEUE.RETRY", queue);
      case "pause" -> caller.call("QUEUE.PAUSE", queue);
      case "resume" -> caller.call("QUEUE.RESUME", queue);
      case "add" -> add(caller, request);
      default -> throw new HttpError(BAD_REQUEST, "There is no such action.");
    };
  }

  private static Reply add(UserConnection caller, Request request) {
    List<Object> arguments = new ArrayList<>(List.of(request.bytes("queue"), request.body));
    for (String option : List.of("id", "name", "priority", "delay", "attempts")) {
      if (request.has(option)) {
        Collections.addAll(arguments, option, request.bytes(option));
      }
    }
    return caller.call("JOB.ADD", arguments.toArray());
  }
}
