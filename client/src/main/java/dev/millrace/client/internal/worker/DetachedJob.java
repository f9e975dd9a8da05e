package dev.millrace.client.internal.worker;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.millrace.client.transport.MillraceException;
import dev.millrace.client.transport.Request;
import dev.millrace.client.transport.Response;
import dev.millrace.client.transport.Transport;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.locks.ReentrantLock;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A job that no broker holds, for a handler's unit test. It stands in for the broker, so that the
 * handler gets an ordinary {@link Delivery}. Its fields are set before {@link #deliver}.
 */
public final class DetachedJob implements Transport {
  public String queue = "test";
  public String id = "@1";
  public String name = "";
  public @Nullable String group;
  public int attempt = 1;
  public int attempts = 1;
  public int step;
  public final Map<String, String> headers = new LinkedHashMap<>();

  private final List<Response> children = new ArrayList<>();
  private final List<byte[]> logLines = new CopyOnWriteArrayList<>();
  private final List<byte[]> progress = new CopyOnWriteArrayList<>();
  private volatile @Nullable Delivery delivery;

  public void addChild(String childQueue, String childId, String state, byte[] value) {
    children.add(array(text(childQueue), text(childId), text(state), Response.of(value)));
  }

  public Delivery deliver() {
    JobSource source = new JobSource(this, queue, List.of(queue));
    Response fields =
        array(text(id), text("1"), text(name), text(""), Response.of(attempt), details());
    delivery = new Delivery(new PartitionState(source, queue, new ReentrantLock()), fields, 0);
    return delivery;
  }

  public void lose() {
    requireNonNull(delivery).markLost();
  }

  /** Its word in {@code JOB.ACK}, or {@code SPAWN}, or empty if there is none yet. */
  public String verdict() {
    Delivery delivered = delivery;
    return delivered == null ? "" : delivered.verdictWord();
  }

  /** The result, the reason or the milliseconds of a verdict that has been given. */
  public byte[] verdictDetail() {
    return requireNonNull(delivery).verdictDetail();
  }

  public List<byte[]> logLines() {
    return logLines;
  }

  public List<byte[]> progress() {
    return progress;
  }

  @Override
  public CompletableFuture<Response> send(Request request) {
    List<byte[]> words = request.words();
    String command = new String(words.get(0), UTF_8);
    byte[] last = words.get(words.size() - 1);
    return CompletableFuture.completedFuture(
        switch (command) {
          case "JOB.LOG" -> store(last, logLines);
          case "JOB.PROGRESS" -> store(last, progress);
          case "JOB.CHILDREN" -> array(Response.of(0), array(children.toArray(Response[]::new)));
          default -> throw new UnsupportedOperationException("a test job cannot send " + command);
        });
  }

  @Override
  public Line openLine() {
    throw new UnsupportedOperationException("a test job has no broker to wait for");
  }

  @Override
  public boolean resends() {
    return false;
  }

  @Override
  public void close() {}

  private Response store(byte[] report, List<byte[]> reports) {
    if (requireNonNull(delivery).isLost()) {
      throw MillraceException.of("STALE the job was cancelled", null);
    }
    reports.add(report);
    return text("OK");
  }

  private Response details() {
    List<Response> fields = new ArrayList<>();
    Collections.addAll(
        fields, text("attempts"), Response.of(attempts), text("step"), Response.of(step));
    if (group != null) {
      Collections.addAll(fields, text("group"), text(group));
    }
    Stream<String> words =
        headers.entrySet().stream().flatMap(each -> Stream.of(each.getKey(), each.getValue()));
    Collections.addAll(
        fields, text("headers"), array(words.map(DetachedJob::text).toArray(Response[]::new)));
    return array(fields.toArray(Response[]::new));
  }

  private static Response text(String text) {
    return Response.of(text.getBytes(UTF_8));
  }

  private static Response array(Response... items) {
    return Response.of(items);
  }
}
