#include <filesystem>
#include <fstream>
#include <iostream>
#include <string>

int main()
{
    {
        std::ofstream text("text"), binary("binary", std::ios::binary);
        for (int i = 0; i < 5000; i++)
            text << i << ' ' << i / 3.0 << '\n';
        text << "end" << std::endl;
        binary << "head" << std::string(300000, 'x');
    }
    std::ifstream input("input");
    std::string line;
    for (int i = 0; i < 2000 && std::getline(input, line); i++)
        std::cout << line << '\n';
    std::cin >> line;
    std::filesystem::copy_file("binary", "copy");
}
