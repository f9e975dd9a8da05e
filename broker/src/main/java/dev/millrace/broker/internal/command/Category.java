package dev.millrace.broker.internal.command;

import org.jspecify.annotations.Nullable;

/** ACL categories. {@code COMMAND} shows them by name in lower case, in this order. */
public enum Category {
  KEYSPACE,
  READ,
  WRITE,
  SET,
  SORTEDSET,
  LIST,
  HASH,
  STRING,
  BITMAP,
  HYPERLOGLOG,
  GEO,
  STREAM,
  QUEUE,
  PUBSUB,
  ADMIN,
  FAST,
  SLOW,
  BLOCKING,
  DANGEROUS,
  CONNECTION,
  TRANSACTION,
  SCRIPTING;

  /** The category of this name in any letter case. */
  public static @Nullable Category named(String name) {
    for (Category category : values()) {
      if (category.name().equalsIgnoreCase(name)) {
        return category;
      }
    }
    return null;
  }
}
