package dev.millrace.server.dashboard.internal;

import static io.netty.handler.codec.http.HttpResponseStatus.BAD_REQUEST;
import static io.netty.handler.codec.http.HttpResponseStatus.CONFLICT;

import dev.millrace.broker.Reply;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** All that the dashboard can change. An action that has done nothing is an error. */
final class Actions {
  private Actions() {}

  static Object run(UserConnection caller, Request request) {
    byte[] queue = request.bytes("queue");
    byte[] id = request.bytes("id");
    return switch (request.text("action", "")) {
      // The state that the page showed keeps a late or repeated retry from rerunning a job that has
      // completed since.
      case "retry" ->
          changed(
              caller.call("JOB.RETRY", queue, id, "ONLY", request.text("state", "failed")),
              "The job has moved on, or another job has its deduplication key.");
      case "remove" ->
          changed(
              caller.call("JOB.REMOVE", queue, id, "ONLY", "failed"),
              "The job has moved on, or is gone.");
      case "promote" ->
          changed(caller.call("JOB.PROMOTE", queue, id), "The job is no longer delayed.");
      case "cancel" ->
          changed(caller.call("JOB.CANCEL", queue, id), "The job has finished, or is gone.");
      case "retry-all" ->
          changed(
              caller.call("QUEUE.RETRY", queue),
              "No failed job is left, or other jobs have their deduplication keys.");
      case "pause" -> caller.call("QUEUE.PAUSE", existing(caller, queue));
      case "resume" -> caller.call("QUEUE.RESUME", existing(caller, queue));
      case "add" -> add(caller, request);
      default -> throw new HttpError(BAD_REQUEST, "There is no such action.");
    };
  }

  private static Reply changed(Reply count, String whyNot) {
    if (count.asLong() == 0) {
      throw new HttpError(CONFLICT, whyNot);
    }
    return count;
  }

  /** A pause would create the queue. */
  private static byte[] existing(UserConnection caller, byte[] queue) {
    if (Queues.isMissing(caller, queue)) {
      throw new HttpError(CONFLICT, "There is no such queue.");
    }
    return queue;
  }

  private static Reply add(UserConnection caller, Request request) {
    if (!request.has("queue")) {
      throw new HttpError(BAD_REQUEST, "A queue needs a name.");
    }
    List<Object> arguments = new ArrayList<>(List.of(request.bytes("queue"), request.body));
    for (String option : List.of("id", "name", "priority", "delay", "attempts")) {
      if (request.has(option)) {
        Collections.addAll(arguments, option, request.bytes(option));
      }
    }
    arguments.add("WITHSTATUS");
    List<Reply> outcome = caller.call("JOB.ADD", arguments.toArray()).asList();
    if (!outcome.get(1).asString().equals("added")) {
      throw new HttpError(CONFLICT, "The queue has a job with that id, or had one moments ago.");
    }
    return outcome.get(0);
  }
}
