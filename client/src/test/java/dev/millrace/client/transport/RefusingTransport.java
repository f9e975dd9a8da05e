package dev.millrace.client.transport;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Predicate;
import java.util.stream.Collectors;

/** Answers chosen commands with an error, in place of the broker. It sees each as one line. */
public final class RefusingTransport extends ForwardingTransport {
  private record Rule(String error, Predicate<String> commands) {}

  public final List<String> refused = new CopyOnWriteArrayList<>();

  private volatile Rule rule = new Rule("", command -> false);

  public RefusingTransport(Transport inner) {
    super(inner);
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
      return super.send(request);
    } catch (MillraceException e) {
      return CompletableFuture.failedFuture(e);
    }
  }

  @Override
  protected void beforeBlockingCall(Request request) {
    check(request);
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
