package dev.millrace.server.junit;

import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import org.junit.jupiter.api.condition.EnabledIf;

/** Keeps a class that {@link Suites} runs from also running when its package is chosen. */
@Inherited
@Retention(RetentionPolicy.RUNTIME)
@EnabledIf("dev.millrace.server.junit.Suites#isRunning")
@interface InSuitesOnly {}
