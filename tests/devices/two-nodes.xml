<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE topology SYSTEM "hwloc2.dtd">
<topology version="2.0">
  <object type="Machine" os_index="0" cpuset="0xf" complete_cpuset="0xf" nodeset="0x3" complete_nodeset="0x3" allowed_cpuset="0xf" allowed_nodeset="0x3">
    <object type="Package" os_index="0" cpuset="0x3" complete_cpuset="0x3" nodeset="0x1" complete_nodeset="0x1">
      <object type="NUMANode" os_index="0" cpuset="0x3" complete_cpuset="0x3" nodeset="0x1" complete_nodeset="0x1"/>
      <object type="PU" os_index="0" cpuset="0x1" complete_cpuset="0x1" nodeset="0x1" complete_nodeset="0x1"/>
      <object type="PU" os_index="1" cpuset="0x2" complete_cpuset="0x2" nodeset="0x1" complete_nodeset="0x1"/>
      <object type="Bridge" bridge_type="0-1" depth="0" bridge_pci="0000:[00-1f]">
        <object type="Bridge" bridge_type="1-1" depth="1" bridge_pci="0000:[1a-1a]" pci_busid="0000:00:02.0" pci_type="0604 [0000:0000] [0000:0000] 00">
          <object type="PCIDev" pci_busid="0000:1a:00.0" pci_type="0300 [10de:2684] [0000:0000] a1" pci_link_speed="16.0"/>
        </object>
      </object>
    </object>
    <object type="Package" os_index="1" cpuset="0xc" complete_cpuset="0xc" nodeset="0x2" complete_nodeset="0x2">
      <object type="NUMANode" os_index="1" cpuset="0xc" complete_cpuset="0xc" nodeset="0x2" complete_nodeset="0x2"/>
      <object type="PU" os_index="2" cpuset="0x4" complete_cpuset="0x4" nodeset="0x2" complete_nodeset="0x2"/>
      <object type="PU" os_index="3" cpuset="0x8" complete_cpuset="0x8" nodeset="0x2" complete_nodeset="0x2"/>
      <object type="Bridge" bridge_type="0-1" depth="0" bridge_pci="0000:[80-8f]">
        <object type="Bridge" bridge_type="1-1" depth="1" bridge_pci="0000:[81-86]" pci_busid="0000:80:01.0" pci_type="0604 [0000:0000] [0000:0000] 00">
          <object type="Bridge" bridge_type="1-1" depth="2" bridge_pci="0000:[82-86]" pci_busid="0000:81:00.0" pci_type="0604 [0000:0000] [0000:0000] 00">
            <object type="Bridge" bridge_type="1-1" depth="3" bridge_pci="0000:[83-83]" pci_busid="0000:82:00.0" pci_type="0604 [0000:0000] [0000:0000] 00">
              <object type="PCIDev" pci_busid="0000:83:00.0" pci_type="0300 [10de:2204] [0000:0000] a1" pci_link_speed="8.0"/>
            </object>
            <object type="Bridge" bridge_type="1-1" depth="3" bridge_pci="0000:[84-86]" pci_busid="0000:82:01.0" pci_type="0604 [0000:0000] [0000:0000] 00">
              <object type="Bridge" bridge_type="1-1" depth="4" bridge_pci="0000:[85-85]" pci_busid="0000:84:00.0" pci_type="0604 [0000:0000] [0000:0000] 00">
                <object type="PCIDev" pci_busid="0000:85:00.0" pci_type="0302 [10de:1d81] [0000:0000] a1" pci_link_speed="2.0"/>
              </object>
            </object>
          </object>
        </object>
      </object>
    </object>
  </object>
</topology>
