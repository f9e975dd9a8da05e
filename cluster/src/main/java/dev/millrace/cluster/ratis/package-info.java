/**
 * The workarounds for Apache Ratis. Each class says what Ratis does, and when the workaround can
 * go.
 *
 * <p>They are written for the one version that {@link RatisVersion} accepts. To take another, check
 * each class against that version's source, change the version there and in the parent pom, and run
 * this module's tests and {@code compat/cluster-faults}.
 */
@NullMarked
package dev.millrace.cluster.ratis;

import org.jspecify.annotations.NullMarked;
