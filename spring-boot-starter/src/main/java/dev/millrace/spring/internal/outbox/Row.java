package dev.millrace.spring.internal.outbox;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.client.transport.Request;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One command in the outbox.
 *
 * @param id orders the rows of a key
 * @param words the command's name and arguments; empty if the stored bytes are damaged
 * @param producer with the serial, the claim by which the broker knows a resend; null until the row
 *     is about to be sent
 */
record Row(
    long id, @Nullable Long groupHash, List<byte[]> words, @Nullable String producer, long serial) {
  enum Kind {
    JOB,
    FLOW,
    CHANGE,
    DAMAGED
  }

  /** Writes each word after its length in four bytes. */
  static byte[] encode(Request request) {
    List<byte[]> words = request.words();
    ByteBuffer out =
        ByteBuffer.allocate(words.stream().mapToInt(word -> Integer.BYTES + word.length).sum());
    words.forEach(word -> out.putInt(word.length).put(word));
    return out.array();
  }

  static List<byte[]> decode(byte[] stored) {
    List<byte[]> words = new ArrayList<>();
    for (ByteBuffer in = ByteBuffer.wrap(stored); in.hasRemaining(); ) {
      int length = in.remaining() < Integer.BYTES ? -1 : in.getInt();
      if (length < 0 || length > in.remaining()) {
        return List.of();
      }
      byte[] word = new byte[length];
      in.get(word);
      words.add(word);
    }
    return words;
  }

  /** Whoever can write the table must not be able to run any other command on the broker. */
  Kind kind() {
    return switch (words.size() < 3 ? "" : command()) {
      case "JOB.ADD" -> Kind.JOB;
      case "FLOW.ADD" -> Kind.FLOW;
      case "JOB.CANCEL", "JOB.RETRY", "JOB.PROMOTE", "JOB.REMOVE", "JOB.UPDATE" -> Kind.CHANGE;
      default -> Kind.DAMAGED;
    };
  }

  /** The stored command, with {@code key} as the argument that chooses a cluster's shard. */
  Request toRequest(String key) {
    Request request = new Request(command());
    // A flow's first key comes after the count of its keys.
    int keyAt = kind() == Kind.FLOW ? 2 : 1;
    words.subList(1, keyAt).forEach(request::add);
    request.addKey(key);
    words.subList(keyAt + 1, words.size()).forEach(request::add);
    return request;
  }

  /** Adds a job's payload and options to a {@code JOB.MADD}. */
  void appendJobTo(Request request) {
    request.add("JOB");
    words.subList(2, words.size()).forEach(request::add);
  }

  Row claimedBy(String name, long number) {
    return new Row(id, groupHash, words, name, number);
  }

  /** Whether one command can send both, which needs jobs with consecutive serials or none yet. */
  boolean isContinuedBy(Row next) {
    return kind() == Kind.JOB
        && next.kind() == Kind.JOB
        && (producer == null
            ? next.producer == null
            : producer.equals(next.producer) && next.serial == serial + 1);
  }

  private String command() {
    return new String(words.get(0), UTF_8);
  }
}
