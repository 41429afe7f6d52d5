<?xml version="1.0" encoding="UTF-8"?>
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:schemaLocation="http://maven.apache.org/ASSEMBLY/2.2.0 http://maven.apache.org/xsd/assembly-2.2.0.xsd">
    <id>plugin</id>
    <formats>
        <format>dir</format>
    </formats>
    <includeBaseDirectory>false</includeBaseDirectory>

    <files>
        <file>
            <source>${project.build.directory}/${project.artifactId}.jar</source>
        </file>
    </files>

    <dependencySets>
        <dependencySet>
            <scope>runtime</scope>
            <useProjectArtifact>false</useProjectArtifact>
            <!-- Artifact ids such as "annotations" occur in several groups -->
            <outputFileNameMapping>${artifact.groupId}_${artifact.artifactId}-${artifact.version}${dashClassifier?}.${artifact.extension}</outputFileNameMapping>
            <excludes>
                <!-- Trino gives these to every plugin. The assembly ignores their provided scope where another dependency needs them -->
                <exclude>com.fasterxml.jackson.core:jackson-annotations</exclude>
                <exclude>io.airlift:slice</exclude>
                <exclude>io.opentelemetry:opentelemetry-api</exclude>
                <exclude>io.opentelemetry:opentelemetry-api-incubator</exclude>
                <exclude>io.opentelemetry:opentelemetry-common</exclude>
                <exclude>io.opentelemetry:opentelemetry-context</exclude>
                <exclude>io.trino:trino-spi</exclude>
                <exclude>org.locationtech.jts:jts-core</exclude>

                <!-- Trino does not run on Windows -->
                <exclude>io.netty:*:jar:windows-x86_64:*</exclude>

                <!-- For HTTP/3, which none of the clients is set up to use -->
                <exclude>io.netty:netty-codec-native-quic</exclude>

                <!-- One class of each follows -->
                <exclude>io.trino.coral:coral</exclude>
                <exclude>org.rocksdb:rocksdbjni</exclude>
            </excludes>
        </dependencySet>

        <!-- Two large libraries that never run here, though classes that do run load one class of each -->
        <dependencySet>
            <scope>runtime</scope>
            <useProjectArtifact>false</useProjectArtifact>
            <includes>
                <include>io.trino.coral:coral</include>
                <include>org.rocksdb:rocksdbjni</include>
            </includes>
            <!-- Trino puts a plugin's directories on its class path too -->
            <outputDirectory>classes</outputDirectory>
            <unpack>true</unpack>
            <unpackOptions>
                <includes>
                    <!-- Coral translates Hive's views. The JVM loads this to verify ViewReaderUtil, which also reads Trino's -->
                    <include>com/linkedin/coral/common/HiveMetastoreClient.class</include>
                    <!-- The file system cache keeps plain files, but its table of settings names this enum -->
                    <include>org/rocksdb/CompressionType.class</include>
                </includes>
            </unpackOptions>
        </dependencySet>
    </dependencySets>
</assembly>
