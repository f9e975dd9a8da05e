package dev.millrace.client.transport;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Answers chosen commands with an error, in place of the broker. It sees each as one line. */
public final class RefusingTransport implements Transport {
  private record Rule(String error, Predicate<String> commands) {}

  public final List<String> refused = new CopyOnWriteArrayList<>();

  private final Transport inner;
  private volatile Rule rule = new Rule("", command -> false);

  public RefusingTransport(Transport inner) {
    this.inner = inner;
  }

  public void refuse(String error, Predicate<String> commands) {
    rule = new Rule(error, commands);
  }

  public void refuseNothing() {
    refuse("", command -> false);
  }

  @Override
  public CompletableFuture<Response> send(Request request) {
    try {
      check(request);
      return inner.send(request);
    } catch (MillraceException e) {
      return CompletableFuture.failedFuture(e);
    }
  }

  @Override
  public Line openLine() {
    Line line = inner.openLine();
    return new Line() {
      @Override
      public Response call(Request request) {
        check(request);
        return line.call(request);
      }

      @Override
      public void close() {
        line.close();
      }
    };
  }

  @Override
  public boolean resends() {
    return false;
  }

  @Override
  public void close() {
    inner.close();
  }

  private void check(Request request) {
    String command =
        request.arguments.stream()
            .map(argument -> new String(Request.bytesOf(argument), UTF_8))
            .collect(Collectors.joining(" ", request.command + " ", ""));
    Rule now = rule;
    if (now.commands.test(command)) {
      refused.add(command);
      throw new MillraceException(now.error, null);
    }
  }
}
