package dev.millrace.cluster.ratis;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.file.StandardOpenOption.APPEND;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.millrace.broker.journal.JournalException;
import dev.millrace.cluster.replication.TestShard;
import dev.millrace.cluster.replication.TestShard.Member;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A replica starts on what a crash leaves, and on nothing that has lost an acknowledged write. */
class RaftLogRecoveryTest {
  private static final String OPEN_SEGMENT = "log_inprogress_\\d+";
  private static final String SNAPSHOT = "snapshot\\.\\d+_\\d+";

  private TestShard shard;
  private Member only;

  @BeforeEach
  void writeAndStop(@TempDir Path directory) throws IOException {
    shard = new TestShard(directory, 1);
    only = shard.leader();
    only.broker.call("RPUSH", "list", "first");
    only.stop();
  }

  @AfterEach
  void close() {
    shard.close();
  }

  @Test
  void whatAPowerCutLeavesIsClearedAway() throws IOException {
    // Of the entries after the last force, only some sectors have replaced the preallocated zeros.
    Path segment = find(OPEN_SEGMENT);
    byte[] torn = new byte[4096];
    System.arraycopy(Files.readAllBytes(segment), 8, torn, 0, 20);
    Arrays.fill(torn, 1024, 1536, (byte) 'x');
    Files.write(segment, torn, APPEND);
    restart();
    only.broker.call("RPUSH", "list", "second");
    byte[] beforeSnapshot = Files.readAllBytes(find(OPEN_SEGMENT));
    only.broker.call("RPUSH", "list", "third");
    only.broker.call("SAVE");
    only.stop();

    // As if the snapshot had been received, and the next one was about to take its place.
    Files.write(find(OPEN_SEGMENT), beforeSnapshot);
    Path watermark = find("watermark");
    Files.write(watermark, new byte[Long.BYTES]);
    Files.move(find("sm"), watermark.resolveSibling("sm.tmp20300101"));
    restart();

    only.broker.call("RPUSH", "list", "fourth");
    assertThat(only.broker.lrange("list", 0, -1))
        .containsExactly("first", "second", "third", "fourth");
  }

  @Test
  void theLastSegmentIsWrittenAnewAsItMayBeOnlyInTheCache() throws IOException {
    Path segment = find(OPEN_SEGMENT);
    byte[] entries = Files.readAllBytes(segment);
    Files.createDirectory(segment.resolveSibling("draft-" + segment.getFileName()));
    Path draft = Files.createFile(find("watermark").resolveSibling("draft"));
    Path incoming = Files.createDirectories(draft.resolveSibling("tmp/snapshot-1"));
    assertThatThrownBy(this::restart).hasMessageContaining("draft-");
    // On a full disk, these hold the room that the copy needs.
    assertThat(List.of(draft, incoming)).noneMatch(Files::exists);
    assertThat(segment).hasBinaryContent(entries);

    Path cached = Files.createLink(only.home.resolve("cached"), segment);
    restart();
    only.stop();
    // What the disk really holds of the old file.
    Files.write(cached, new byte[entries.length]);
    restart();

    assertThat(only.broker.lrange("list", 0, -1)).containsExactly("first");
  }

  @Test
  void damageToForcedEntriesIsNamedAndChangesNothing() throws IOException {
    // A new term begins a new segment, so that the snapshot replaces the first one.
    restart();
    only.broker.call("SAVE");
    TestShard.await(
        "the log is cut", () -> only.journal.member().division().getRaftLog().getStartIndex() > 0);
    only.broker.call("RPUSH", "list", "second");
    only.stop();
    restart();
    only.broker.call("RPUSH", "list", "third");
    only.stop();
    Path open = find(OPEN_SEGMENT);
    Path closed = find("log_[1-9]\\d*-\\d+");
    int third = Files.readString(open, ISO_8859_1).indexOf("third");

    assertRefused(open, flipped(open, third), open + " is damaged: the log ends at entry");
    assertRefused(open, cut(open, third), open + " is damaged: the log ends at entry");
    assertRefused(open, null, "the log ends at entry");
    assertRefused(closed, flipped(closed, 20), closed + " is damaged: it cannot be read");
    assertRefused(closed, cut(closed, 20), closed + " is damaged: it cannot be read");
    assertRefused(closed, null, "are in no snapshot or log");
    assertRefused(find(SNAPSHOT), null, "are in no snapshot or log");
    assertRefused(find(SNAPSHOT + "\\.md5"), new byte[] {'?'}, "Invalid MD5 file");

    restart();
    assertThat(only.broker.lrange("list", 0, -1)).containsExactly("first", "second", "third");
  }

  @Test
  void anEmptyListOfMembersIsRefusedUnlessTheLogHasThem() throws IOException {
    restart();
    only.broker.call("SAVE");
    only.stop();
    Path members = find("raft-meta\\.conf");
    Files.write(members, new byte[0]);
    restart();
    only.broker.call("SAVE");
    only.stop();

    // As if the snapshot had been received, which drops the log.
    Files.delete(find(OPEN_SEGMENT));
    Files.write(find("watermark"), new byte[Long.BYTES]);
    assertRefused(members, new byte[0], members + " is damaged: it is empty");
  }

  @Test
  void theChecksumOfASnapshotThatIsNotYetInPlaceStays() throws IOException {
    restart();
    Path checksum = Files.createFile(find("sm").resolve("snapshot.9_99999.md5"));
    // Each waits for an entry of its own, and Ratis asks for a snapshot after 256.
    for (int entry = 0; entry < 300; entry++) {
      only.broker.call("INCR", "count");
    }
    assertThat(checksum).exists();
  }

  @Test
  void aSegmentThatAPurgeMissedIsDropped() throws IOException {
    restart();
    Path missed = find("log_0-\\d+");
    byte[] entries = Files.readAllBytes(missed);
    only.stop();
    restart();
    only.broker.call("SAVE");
    TestShard.await("the log is cut", () -> Files.notExists(missed));
    only.broker.call("RPUSH", "list", "second");
    only.stop();

    Files.write(missed, entries);
    restart();

    assertThat(only.broker.lrange("list", 0, -1)).containsExactly("first", "second");
  }

  @Test
  void aSnapshotDoesNotMakeUpForLostVotes() throws IOException {
    restart();
    only.broker.call("SAVE");
    only.stop();
    // The snapshot reaches the watermark.
    Files.write(find("watermark"), new byte[Long.BYTES]);
    Path snapshot = find(SNAPSHOT);
    Files.move(find("current"), only.home.resolve("lost"));

    assertThatThrownBy(() -> only.start(List.of())).hasMessageContaining("raft-meta is damaged");
    assertThat(snapshot).exists();
  }

  private void restart() {
    only.start(List.of());
    shard.leader();
  }

  /** Replaces or deletes a file for one start. */
  private void assertRefused(Path file, byte @Nullable [] damaged, String message)
      throws IOException {
    byte[] sound = Files.readAllBytes(file);
    Files.delete(file);
    if (damaged != null) {
      Files.write(file, damaged);
    }
    assertThatThrownBy(this::restart)
        .isInstanceOf(JournalException.class)
        .hasMessageContaining(message);
    if (damaged != null) {
      assertThat(file).hasBinaryContent(damaged);
    }
    Files.write(file, sound);
  }

  private static byte[] flipped(Path file, int offset) throws IOException {
    byte[] bytes = Files.readAllBytes(file);
    bytes[offset] ^= 1;
    return bytes;
  }

  private static byte[] cut(Path file, int length) throws IOException {
    return Arrays.copyOf(Files.readAllBytes(file), length);
  }

  private Path find(String name) throws IOException {
    try (Stream<Path> files = Files.walk(only.home)) {
      return files.filter(file -> file.getFileName().toString().matches(name)).findAny().get();
    }
  }
}
