<?xml version="1.0" encoding="UTF-8"?>
<record xmlns="urn:perigee:run" version="1" complete="true">
 <user>
  <name>root</name>
  <group>root</group>
 </user>
 <application>
  <name>released</name>
  <version>c09efcaf373ebdc49ad4cf8f6801d1d4d56ba293</version>
  <languages>C</languages>
  <paradigms>MPI, OpenMP</paradigms>
 </application>
 <executable>
  <path>/srv/job/released</path>
  <size>23592</size>
  <modified>2026-12-25T18:52:31.117Z</modified>
  <owner>root</owner>
  <permissions>0755</permissions>
  <build_id>c09efcaf373ebdc49ad4cf8f6801d1d4d56ba293</build_id>
 </executable>
 <build>
  <compiler>
   <name>mpicc</name>
   <version>gcc (Debian 12.2.0-14+deb12u1) 12.2.0</version>
   <flags>-O2 -g -fopenmp -I/srv/perigee/include -L/srv/perigee/lib -Wl,-rpath,/srv/perigee/lib -lperigee</flags>
  </compiler>
  <time>2026-12-25T18:52:30Z</time>
  <host>node1</host>
  <os>Linux 7.3.0-fc-v793</os>
  <file>/srv/job/released.c</file>
 </build>
 <run>
  <id>a6c318a0-9551-8797-91ef-385c3010af21</id>
  <name>finished</name>
  <start>2026-12-25T18:52:31.191Z</start>
  <end>2026-12-25T18:52:32.267Z</end>
  <elapsed_s>1.076214</elapsed_s>
  <command>./released</command>
  <directory>/srv/job</directory>
  <launcher origin="command">mpirun -n 2 ./released</launcher>
  <processes>2</processes>
  <threads_per_process>2</threads_per_process>
  <processes_per_node>2</processes_per_node>
  <concurrency>4</concurrency>
  <job_completion_status>completed</job_completion_status>
  <exit_code origin="command">0</exit_code>
  <library>
   <path>/lib/x86_64-linux-gnu/libc.so.6</path>
   <version>6</version>
   <build_id>f87f3a7b85ecfce76226e7540bdc6dff59f799d7</build_id>
  </library>
  <library>
   <path>/lib/x86_64-linux-gnu/libevent_core-2.1.so.7</path>
   <version>7</version>
   <build_id>3378e16ccdd10834f45633d4d30bdc456205505b</build_id>
  </library>
  <library>
   <path>/lib/x86_64-linux-gnu/libevent_pthreads-2.1.so.7</path>
   <version>7</version>
   <build_id>227621b8503fa8d0a5f6c5055c8bbe2dac0f0283</build_id>
  </library>
  <library>
   <path>/lib/x86_64-linux-gnu/libgcc_s.so.1</path>
   <version>1</version>
   <build_id>6f03384c2e3c38887dd3ba5a24b2e18c17e2f0e0</build_id>
  </library>
  <library>
   <path>/lib/x86_64-linux-gnu/libgomp.so.1</path>
   <version>1</version>
   <build_id>3856f0954e1931eebc020ca4a4e6bef40f4f7765</build_id>
  </library>
  <library>
   <path>/lib/x86_64-linux-gnu/libhwloc.so.15</path>
   <version>15</version>
   <build_id>6c8382d9c56b483ff9f8218d4395bef169bc1a86</build_id>
  </library>
  <library>
   <path>/lib/x86_64-linux-gnu/libm.so.6</path>
   <version>6</version>
   <build_id>afaf0d02ff504709cabf85cb4bab746dd79ccf42</build_id>
  </library>
  <library>
   <path>/lib/x86_64-linux-gnu/libmca_common_sm.so.40</path>
   <version>40</version>
   <build_id>186a5d4c126e88243c757f9d5d461991b8d75963</build_id>
  </library>
  <library>
   <path>/lib/x86_64-linux-gnu/libmpi.so.40</path>
   <version>40</version>
   <build_id>2a2f4d8c4f8dc5dcc63f6789a50f3ab49f61e168</build_id>
  </library>
  <library>
   <path>/lib/x86_64-linux-gnu/libmunge.so.2</path>
   <version>2</version>
   <build_id>00de9939e875d1fb982b5689b43bf2e3c0cacefa</build_id>
  </library>
  <library>
   <path>/lib/x86_64-linux-gnu/libnl-3.so.200</path>
   <version>200</version>
   <build_id>2aedf30395f472d136c9f837a7c33b4c2bb2383c</build_id>
  </library>
  <library>
   <path>/lib/x86_64-linux-gnu/libopen-pal.so.40</path>
   <version>40</version>
   <build_id>85e46cc75b438761041c473c7aab15698809b6f5</build_id>
  </library>
  <library>
   <path>/lib/x86_64-linux-gnu/libopen-rte.so.40</path>
   <version>40</version>
   <build_id>1e2164bb0ed76af06053f9ad27340a7534b7ca0d</build_id>
  </library>
  <library>
   <path>/lib/x86_64-linux-gnu/libpapi.so.7.0</path>
   <version>7.0</version>
   <build_id>d131d248f7ab2fb85d2c64082d57b7cf81f97f31</build_id>
  </library>
  <library>
   <path>/lib/x86_64-linux-gnu/libpfm.so.4</path>
   <version>4</version>
   <build_id>e6720e2577c00f04f68d327c3a083342e5cce860</build_id>
  </library>
  <library>
   <path>/lib/x86_64-linux-gnu/libpmix.so.2</path>
   <version>2</version>
   <build_id>b49367941fbbc838bbbcadff8fabac00d58fef53</build_id>
  </library>
  <library>
   <path>/lib/x86_64-linux-gnu/libudev.so.1</path>
   <version>1</version>
   <build_id>15712d7cbb7e891534e72538c0c0e2ed13839fae</build_id>
  </library>
  <library>
   <path>/lib/x86_64-linux-gnu/libz.so.1</path>
   <version>1</version>
   <build_id>71e304365d1e2b8eb0c253f3b4c46c95742ecfbe</build_id>
  </library>
  <library>
   <path>/lib64/ld-linux-x86-64.so.2</path>
   <version>2</version>
   <build_id>fb51d226e64a47c7bbfe72bb94203c2eae0cf185</build_id>
  </library>
  <library>
   <path>/srv/perigee/lib/libperigee-io.so</path>
   <build_id>4a72151551ddeefb2100af2d190ff1963d9dcf91</build_id>
  </library>
  <library>
   <path>/srv/perigee/lib/libperigee-memory.so</path>
   <build_id>289f5e90b86ebe5c01beee128ece99357839f585</build_id>
  </library>
  <library>
   <path>/srv/perigee/lib/libperigee-mpi.so</path>
   <build_id>5b2afec32e5d202de02c272150b8dc0deadd59c9</build_id>
  </library>
  <library>
   <path>/srv/perigee/lib/libperigee-openmp.so.1</path>
   <version>1</version>
   <build_id>5a66233f5d5ea3b2f4e305b7ed44cb495829fbd6</build_id>
  </library>
  <library>
   <path>/srv/perigee/lib/libperigee.so.1</path>
   <version>1</version>
   <build_id>37e8230220622843dd99706fb55066eb54b7f973</build_id>
  </library>
  <library>
   <path>/usr/lib/x86_64-linux-gnu/openmpi/lib/openmpi3/mca_allocator_basic.so</path>
   <build_id>790d2290448b7dc1e9b886f78a2718e53ba50f94</build_id>
  </library>
  <library>
   <path>/usr/lib/x86_64-linux-gnu/openmpi/lib/openmpi3/mca_allocator_bucket.so</path>
   <build_id>28fb0c09ff0eaf0313191bc0535d48c344c80c14</build_id>
  </library>
  <library>
   <path>/usr/lib/x86_64-linux-gnu/openmpi/lib/openmpi3/mca_bml_r2.so</path>
   <build_id>9fbde94c2b0def9a9e017a9704df626b7e61bba5</build_id>
  </library>
  <library>
   <path>/usr/lib/x86_64-linux-gnu/openmpi/lib/openmpi3/mca_btl_self.so</path>
   <build_id>0c3a1c4d6be36751096429e64905686260d127b9</build_id>
  </library>
  <library>
   <path>/usr/lib/x86_64-linux-gnu/openmpi/lib/openmpi3/mca_btl_sm.so</path>
   <build_id>9fe96ed70cf2255a3c68b22a7c52db100b862a72</build_id>
  </library>
  <library>
   <path>/usr/lib/x86_64-linux-gnu/openmpi/lib/openmpi3/mca_btl_tcp.so</path>
   <build_id>e15d56fd3e86a2f1ca04a1cf23d8042b03dc5f5b</build_id>
  </library>
  <library>
   <path>/usr/lib/x86_64-linux-gnu/openmpi/lib/openmpi3/mca_btl_vader.so</path>
   <build_id>e81205ce2d0c4cd64ec849dd8fad610ee468ac90</build_id>
  </library>
  <library>
   <path>/usr/lib/x86_64-linux-gnu/openmpi/lib/openmpi3/mca_coll_adapt.so</path>
   <build_id>08c03f5edcfeb0fe41b4c09f1f1115413a8bb42a</build_id>
  </library>
  <library>
   <path>/usr/lib/x86_64-linux-gnu/openmpi/lib/openmpi3/mca_coll_basic.so</path>
   <build_id>4f9bbcaaa3a376ce5acd8b5c1fdc24bfb64d4370</build_id>
  </library>
  <library>
   <path>/usr/lib/x86_64-linux-gnu/openmpi/lib/openmpi3/mca_coll_han.so</path>
   <build_id>f06625a4e220c9574703f4e06ea0447833db8c7e</build_id>
  </library>
  <library>
   <path>/usr/lib/x86_64-linux-gnu/openmpi/lib/openmpi3/mca_coll_inter.so</path>
   <build_id>a5f5b62f65e51f5fc231cb401868e6e2b9f2d02a</build_id>
  </library>
  <library>
   <path>/usr/lib/x86_64-linux-gnu/openmpi/lib/openmpi3/mca_coll_libnbc.so</path>
   <build_id>c5d6351df6a3cdd29bd2470cf09135a7fb1e08d5</build_id>
  </library>
  <library>
   <path>/usr/lib/x86_64-linux-gnu/openmpi/lib/openmpi3/mca_coll_self.so</path>
   <build_id>604f755810b1bf10facfb4a27ebebc4981a5b20c</build_id>
  </library>
  <library>
   <path>/usr/lib/x86_64-linux-gnu/openmpi/lib/openmpi3/mca_coll_sm.so</path>
   <build_id>03e7a60101b4e8f8f28e5fc79530280fa9baf5bc</build_id>
  </library>
  <library>
   <path>/usr/lib/x86_64-linux-gnu/openmpi/lib/openmpi3/mca_coll_sync.so</path>
   <build_id>53342ad3fb344372445134f9bb0279295c56f1b3</build_id>
  </library>
  <library>
   <path>/usr/lib/x86_64-linux-gnu/openmpi/lib/openmpi3/mca_coll_tuned.so</path>
   <build_id>6f218d77eb0a2a63c234ecd79997d4df76fad40e</build_id>
  </library>
  <library>
   <path>/usr/lib/x86_64-linux-gnu/openmpi/lib/openmpi3/mca_errmgr_default_app.so</path>
   <build_id>baa65dd054e41e2a3480c6c7b5f2a2c5cb9bf925</build_id>
  </library>
  <library>
   <path>/usr/lib/x86_64-linux-gnu/openmpi/lib/openmpi3/mca_ess_pmi.so</path>
   <build_id>4924eb2e7c814acd72ef0842c902a6a32e3ee3a9</build_id>
  </library>
  <library>
   <path>/usr/lib/x86_64-linux-gnu/openmpi/lib/openmpi3/mca_mpool_hugepage.so</path>
   <build_id>eebb760f38c335a1f9fab0c73e0ad6a485ef28b9</build_id>
  </library>
  <library>
   <path>/usr/lib/x86_64-linux-gnu/openmpi/lib/openmpi3/mca_op_avx.so</path>
   <build_id>d0ceee6f2aa167dcb3808c83461f4125516a9cab</build_id>
  </library>
  <library>
   <path>/usr/lib/x86_64-linux-gnu/openmpi/lib/openmpi3/mca_osc_rdma.so</path>
   <build_id>9eafb48f04b71b3e535346d52636eed9e314ad31</build_id>
  </library>
  <library>
   <path>/usr/lib/x86_64-linux-gnu/openmpi/lib/openmpi3/mca_osc_sm.so</path>
   <build_id>0fd30fd57ec2d3a6d0cf9da6c2f29b35ab7f00d0</build_id>
  </library>
  <library>
   <path>/usr/lib/x86_64-linux-gnu/openmpi/lib/openmpi3/mca_pmix_ext3x.so</path>
   <build_id>b890ec2d64d764541dc45727a16a766ad4de3041</build_id>
  </library>
  <library>
   <path>/usr/lib/x86_64-linux-gnu/openmpi/lib/openmpi3/mca_pml_ob1.so</path>
   <build_id>cc5a7ec5e99993dcc0c52e06d8a1f2b4699cac25</build_id>
  </library>
  <library>
   <path>/usr/lib/x86_64-linux-gnu/openmpi/lib/openmpi3/mca_rcache_grdma.so</path>
   <build_id>886f9103b540cead15d69aa26c5a42b2f82431f8</build_id>
  </library>
  <library>
   <path>/usr/lib/x86_64-linux-gnu/openmpi/lib/openmpi3/mca_reachable_netlink.so</path>
   <build_id>18d2c99303be0f7ab9fb19f12307d56910a9e128</build_id>
  </library>
  <library>
   <path>/usr/lib/x86_64-linux-gnu/openmpi/lib/openmpi3/mca_schizo_flux.so</path>
   <build_id>a6e91f14f7b7d13e5f5a2afc63a59928b719c110</build_id>
  </library>
  <library>
   <path>/usr/lib/x86_64-linux-gnu/openmpi/lib/openmpi3/mca_schizo_jsm.so</path>
   <build_id>3da45894efd92454556d622fbf689e0a15c00ac7</build_id>
  </library>
  <library>
   <path>/usr/lib/x86_64-linux-gnu/openmpi/lib/openmpi3/mca_schizo_ompi.so</path>
   <build_id>168d53826133da583ad777d8967ea1dffe3dd435</build_id>
  </library>
  <library>
   <path>/usr/lib/x86_64-linux-gnu/openmpi/lib/openmpi3/mca_schizo_orte.so</path>
   <build_id>84454ee020c5c0be5674ef355a5b6dce631a6cbe</build_id>
  </library>
  <library>
   <path>/usr/lib/x86_64-linux-gnu/openmpi/lib/openmpi3/mca_schizo_slurm.so</path>
   <build_id>e74f66ac99bed32413e8e2e74dba704a0e109dfe</build_id>
  </library>
  <library>
   <path>/usr/lib/x86_64-linux-gnu/openmpi/lib/openmpi3/mca_shmem_mmap.so</path>
   <build_id>cd02f85dcff0c65099f8c71a82b2935b720ffbc6</build_id>
  </library>
  <library>
   <path>/usr/lib/x86_64-linux-gnu/openmpi/lib/openmpi3/mca_state_app.so</path>
   <build_id>500e7d867ff720dee32c2bbbc5e9718b23da5b28</build_id>
  </library>
  <library>
   <path>/usr/lib/x86_64-linux-gnu/pmix2/lib/pmix/pmix_mca_pcompress_zlib.so</path>
   <build_id>c55d0b64599e7f84e9a7ebccd273ced7830ae67b</build_id>
  </library>
  <environment>
   <entry name="LD_PRELOAD">/srv/perigee/lib/libperigee-mpi.so:/srv/perigee/lib/libperigee-openmp.so.1:/srv/perigee/lib/libperigee-io.so:/srv/perigee/lib/libperigee-memory.so</entry>
   <entry name="OMPI_MCA_mpi_oversubscribe">0</entry>
   <entry name="OMP_WAIT_POLICY">passive</entry>
   <entry name="PATH">/srv/perigee/bin:/usr/bin:/bin</entry>
  </environment>
  <mpi>
   <library>Open MPI</library>
   <version>4.1.4</version>
   <standard>3.1</standard>
   <thread_level>MPI_THREAD_FUNNELED</thread_level>
  </mpi>
  <limits>
   <stack>8388608</stack>
  </limits>
 </run>
 <system>
  <machine>node1</machine>
  <os>
   <name>Linux</name>
   <release>7.3.0-fc-v793</release>
   <version>#1 SMP PREEMPT_DYNAMIC Tue Jan  1 00:00:00 UTC 1980</version>
   <distribution>Debian GNU/Linux 12 (bookworm)</distribution>
  </os>
  <architecture>x86_64</architecture>
  <cpu>
   <vendor>AuthenticAMD</vendor>
   <model>AMD EPYC</model>
   <mhz>2445</mhz>
  </cpu>
  <processors_per_node>2</processors_per_node>
  <sockets>1</sockets>
  <cores>2</cores>
  <numa_nodes>1</numa_nodes>
  <total_processors>2</total_processors>
  <cache>
   <level>1</level>
   <type>Data</type>
   <size>32768</size>
  </cache>
  <cache>
   <level>1</level>
   <type>Instruction</type>
   <size>32768</size>
  </cache>
  <cache>
   <level>2</level>
   <type>Unified</type>
   <size>524288</size>
  </cache>
  <cache>
   <level>3</level>
   <type>Unified</type>
   <size>33554432</size>
  </cache>
  <memory>25273536512</memory>
  <page_size>4096</page_size>
  <network>eth0 (virtio_net)</network>
  <virtualisation>KVM</virtualisation>
 </system>
 <resource>
  <node name="node1" ranks="0-1"/>
  <rank>
   <pid ranks="0">27065</pid>
   <pid ranks="1">27066</pid>
   <cpus_allowed ranks="0">0</cpus_allowed>
   <cpus_allowed ranks="1">1</cpus_allowed>
   <memories_allowed>0</memories_allowed>
  </rank>
  <file_system>
   <mount>/srv</mount>
   <type>tmpfs</type>
  </file_system>
 </resource>
 <data>
  <tool>
   <name>Perigee</name>
   <version>1.0.0</version>
  </tool>
  <settings>
   <entry name="all">on</entry>
   <entry name="clock">auto</entry>
   <entry name="counters">perf::PAGE-FAULTS</entry>
   <entry name="helper">on</entry>
   <entry name="image">auto</entry>
   <entry name="io">on</entry>
   <entry name="kokkos">off</entry>
   <entry name="max-depth">4096</entry>
   <entry name="max-memory">1G</entry>
   <entry name="max-nodes">2M</entry>
   <entry name="memory">on</entry>
   <entry name="multiplex">off</entry>
   <entry name="openmp">on</entry>
   <entry name="paused">off</entry>
   <entry name="sample">on</entry>
   <entry name="sample-rate">200</entry>
   <entry name="throttle">off</entry>
   <entry name="throttle-calls">100000</entry>
   <entry name="throttle-ns">10000</entry>
   <entry name="timeline">on</entry>
   <entry name="trace">on</entry>
   <entry name="trace-budget">16G</entry>
   <entry name="trace-offsets">on</entry>
  </settings>
  <metrics>time</metrics>
  <metrics>perf::PAGE-FAULTS</metrics>
  <clock>tsc</clock>
  <location>/srv/job/finished</location>
 </data>
 <custom>
  <entry name="mesh" origin="user">fine &amp; &lt;small&gt;</entry>
 </custom>
</record>
