<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <!-- It has no parent, so that importing it fixes the versions of Wakeline's own artifacts and no others. -->
  <groupId>io.wakeline</groupId>
  <artifactId>cdc-bom</artifactId>
  <version>0.1.0-SNAPSHOT</version>
  <packaging>pom</packaging>
  <description>The versions of all Wakeline artifacts</description>

  <dependencyManagement>
    <dependencies>
      <dependency>
        <groupId>io.wakeline</groupId>
        <artifactId>cdc-core</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.wakeline</groupId>
        <artifactId>cdc-logger</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.wakeline</groupId>
        <artifactId>cdc-extract</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.wakeline</groupId>
        <artifactId>cdc-avro</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.wakeline</groupId>
        <artifactId>cdc-postgres</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.wakeline</groupId>
        <artifactId>cdc-testkit</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.wakeline</groupId>
        <artifactId>cdc-files</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.wakeline</groupId>
        <artifactId>cdc-kafka</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.wakeline</groupId>
        <artifactId>cdc-jdbc</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.wakeline</groupId>
        <artifactId>cdc-micrometer</artifactId>
        <version>${project.version}</version>
      </dependency>
      <dependency>
        <groupId>io.wakeline</groupId>
        <artifactId>cdc-remote</artifactId>
        <version>${project.version}</version>
      </dependency>
    </dependencies>
  </dependencyManagement>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-install-plugin</artifactId>
        <version>3.2.0</version>
      </plugin>
      <plugin>
        <!-- Only so that spotless:apply can run over the whole reactor. -->
        <groupId>com.diffplug.spotless</groupId>
        <artifactId>spotless-maven-plugin</artifactId>
        <version>3.11.0</version>
      </plugin>
    </plugins>
  </build>
</project>
