<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.millrace</groupId>
    <artifactId>millrace-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
    <relativePath>../../pom.xml</relativePath>
  </parent>

  <artifactId>millrace-differential</artifactId>
  <name>Millrace differential test</name>
  <description>Runs generated command sequences on Millrace and on Redis, and compares what they do.</description>

  <properties>
    <sequences>500</sequences>
    <millrace.command>${project.basedir}/../../bin/millrace-server</millrace.command>
    <redis.command>redis-server</redis.command>
    <valkey.command>valkey-server</valkey.command>
  </properties>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <systemPropertyVariables>
            <jqwik.tries.default>${sequences}</jqwik.tries.default>
            <jqwik.shrinking.bounded.seconds>60</jqwik.shrinking.bounded.seconds>
            <millrace.command>${millrace.command}</millrace.command>
            <redis.command>${redis.command}</redis.command>
            <valkey.command>${valkey.command}</valkey.command>
          </systemPropertyVariables>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
