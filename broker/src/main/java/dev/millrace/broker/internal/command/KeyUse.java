package dev.millrace.broker.internal.command;

import java.util.List;

/** What a command does with a key, in the words of Redis's key specifications. */
public enum KeyUse {
  INSPECT("RO"),
  READ("RO access"),
  READ_AND_CACHE("RW access"),
  INSERT("RW insert"),
  UPDATE("RW update"),
  DELETE("RW delete"),
  UPDATE_DELETE("RW update delete"),
  READ_INSERT("RW access insert"),
  READ_UPDATE("RW access update"),
  READ_DELETE("RW access delete"),
  CREATE("OW insert"),
  OVERWRITE("OW update"),
  REMOVE("RM delete"),
  /** A shard channel, which is placed like a key. */
  NOT_A_KEY("not_key");

  private final String words;
  private final boolean reads;
  private final boolean writes;
  private final boolean deletes;

  KeyUse(String words) {
    this.words = words;
    reads = words.contains("access");
    deletes = words.contains("delete");
    writes = deletes || words.contains("insert") || words.contains("update");
  }

  /** Whether the caller may learn the key's content. */
  public boolean reads() {
    return reads;
  }

  public boolean writes() {
    return writes;
  }

  public boolean deletes() {
    return deletes;
  }

  public List<String> words() {
    return List.of(words.split(" "));
  }
}
